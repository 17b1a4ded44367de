// Makes up calls as a client would send them, well formed or not.
#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <string_view>
#include <vector>

#include "../check.hpp"
#include "api/operations.hpp"
#include "api/protocol.hpp"
#include "api/signature.hpp"

namespace yoke::remote::fuzz {

using blob = std::vector<std::byte>;

/// One argument: its value, or the elements that it points to.
struct argument {
  blob data;
  bool null = false;

  argument(blob given) : data(std::move(given)) {}
  argument(const char* text) : argument(blob(std::strlen(text) + 1)) {
    std::memcpy(data.data(), text, data.size());
  }
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  argument(const T& value) : data(sizeof value) {
    std::memcpy(data.data(), &value, sizeof value);
  }
};

struct call {
  std::size_t function;
  std::vector<argument> given;

  [[nodiscard]] const signature& of() const { return *find_signature(function); }
  [[nodiscard]] bool is(std::string_view name) const { return name == of().name; }
};

inline call call_to(std::string_view name, std::vector<argument> given = {}) {
  const auto found =
      std::ranges::find(signatures, name, [](const signature& each) { return std::string_view(each.name); });
  check::require(EXPECT(found != signatures.end() && found->parameters.size() == given.size()));
  return {static_cast<std::size_t>(found - signatures.begin()), std::move(given)};
}

inline bool is_pointer(role is) {
  return is == role::in || is == role::out || is == role::inout || is == role::text;
}

inline bool is_scalar(role is) { return is == role::scalar || is == role::scalar_result; }
inline bool is_host_work(role is) { return is == role::generated || is == role::scratch; }

struct encoded {
  blob message;
  blob payload;
};

inline encoded encode(const call& made) {
  encoded result;
  const auto append = [&](blob part, std::size_t size) {
    part.resize(round_up(size, 8));
    result.message.insert(result.message.end(), part.begin(), part.end());
  };
  for (std::size_t i = 0; i < made.given.size(); ++i) {
    const parameter& each = made.of().parameters[i];
    const argument& given = made.given[i];
    if (each.is == role::sent) {
      result.payload = given.data;
    } else if (is_scalar(each.is) || is_host_work(each.is)) {
      append(argument(given.null ? in_gpu_memory : given.data.size()).data, 8);
      if (given.null || is_scalar(each.is)) append(given.data, given.null ? 8 : given.data.size());
    } else if (!is_pointer(each.is)) {
      append(given.data, each.is == role::fetched || each.is == role::created ? 8 : each.size);
    } else {
      append(argument(given.null ? null_pointer : given.data.size() / each.size).data, 8);
      if (!given.null && each.is != role::out) append(given.data, given.data.size());
    }
  }
  return result;
}

/// Draws on numbers that matter: limits, and the addresses and handles that it is told of.
class inventor {
 public:
  /// Of the first `tables`, which are CUDA's and then the maths libraries'.
  explicit inventor(unsigned seed, std::size_t tables = 1) : random_{seed} {
    for (std::size_t function = 0; function < tables * functions_in_each_table; ++function) {
      const signature* const found = find_signature(function);
      if (found != nullptr && found->how != treatment::local) sent_.push_back(function);
    }
  }

  std::vector<std::uint64_t> addresses{0};
  std::map<handle_kind, std::vector<std::uint64_t>> handles;

  unsigned below(std::size_t limit) { return random_.below(limit); }
  bool one_in(unsigned n) { return below(n) == 0; }
  const auto& one_of(const auto& choices) { return choices[below(std::size(choices))]; }

  std::uint64_t number() {
    switch (below(6)) {
      case 0:
        return 0;
      case 1:
        return below(5);
      case 2:
        return (std::uint64_t{1} << below(64)) + below(3) - 1;
      case 3:
        return -std::uint64_t{below(300)};
      default:
        return one_of(addresses) + (one_in(2) ? 0 : below(1024) - std::uint64_t{512});
    }
  }

  std::uint64_t handle(handle_kind kind) {
    const auto& known = handles[one_in(10) ? static_cast<handle_kind>(below(15)) : kind];
    return known.empty() || one_in(10) ? number() : one_of(known);
  }

  std::uint64_t new_handle() { return make_handle(0, ++serial_, true); }

  /// Replaces one word.
  void disturb(blob& data, handle_kind kind = handle_kind::none) {
    if (data.empty()) return;
    const std::uint64_t word = kind == handle_kind::none ? number() : handle(kind);
    const std::size_t at = below(round_up(data.size(), 8) / 8) * 8;
    std::memcpy(&data[at], &word, std::min<std::size_t>(8, data.size() - at));
  }

  /// Changes one argument, and leaves the call well formed.
  void disturb(call& made) {
    if (made.given.empty()) return;
    const std::size_t i = below(made.given.size());
    const auto parameters = made.of().parameters;
    const bool counts = std::ranges::count(parameters, static_cast<int>(i), &parameter::count) != 0;
    const parameter& each = parameters[i];
    if (counts || each.is == role::created || each.is == role::text) return;
    if (is_pointer(each.is) && one_in(8) && (each.count >= 0 || made.of().from != library::worker)) {
      made.given[i].null = true;
    } else if (each.is == role::sent && one_in(2)) {
      made.given[i].data.resize(below(2 * made.given[i].data.size() + 2));
    } else {
      disturb(made.given[i].data, each.kind);
    }
  }

  /// A well-formed call to any function.
  call any_call() {
    call made{one_of(sent_), {}};
    const std::uint64_t count = below(4);
    const auto parameters = made.of().parameters;
    for (const parameter& each : parameters) {
      const std::size_t size = each.is == role::fetched ? 8 : each.size * (each.count < 0 ? 1 : count);
      blob data(each.is == role::sent ? below(600) : size);
      for (std::size_t turn = 0; turn < std::min<std::size_t>(round_up(size, 8) / 8, 8); ++turn)
        disturb(data, each.kind);
      made.given.push_back(each.is == role::text ? argument("tally") : argument(data));
      made.given.back().null = is_scalar(each.is) && one_in(3);
    }
    for (const parameter& each : parameters) {
      if (each.count < 0) continue;
      const auto counter = static_cast<std::uint8_t>(each.count);
      made.given[counter] = count;
      made.given[counter].data.resize(parameters[counter].size);
    }
    return made;
  }

  /// Damages a message with no regard for its form.
  void damage(blob& message) {
    if (one_in(4)) message.resize(below(message.size() + 17));
    if (!message.empty() && one_in(2)) message[below(message.size())] ^= std::byte{1} << below(8);
    if (one_in(2)) disturb(message);
  }

 private:
  random_numbers random_;
  std::vector<std::size_t> sent_;
  std::uint64_t serial_ = 0;
};

}  // namespace yoke::remote::fuzz
