// The threads of one call, as the executor lends them to a CPU kernel.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "yoke/cpu/loop.hpp"
#include "yoke/detail/element.hpp"
#include "yoke/detail/slice.hpp"

namespace yoke::detail {

constexpr std::size_t divide_up(std::size_t n, std::size_t step) {
  return n / step + (n % step != 0 ? 1 : 0);
}
constexpr std::size_t round_up(std::size_t n, std::size_t step) { return divide_up(n, step) * step; }

struct team_options {
  int threads = 1;
  bool balance = false;  ///< Long enough that taking pieces from a slower thread pays.
  bool probe = false;  ///< The cost is unknown: the caller starts alone, and calls the others if it is slow.
  bool streaming = false;  ///< Outputs should bypass the cache.
  bool heavy = false;      ///< One index is enough work for a piece.
  bool checks = false;     ///< Accessors check their bounds.
  unsigned ranges = 16;    ///< For each thread, when balancing.
  const slice* part = nullptr;
};

class team : public team_options {
 public:
  enum class order : std::uint8_t {
    any,      ///< Each worker starts on its own block of pieces, which its cache may still hold from the last
              ///< call.
    in_turn,  ///< A piece may wait for earlier ones.
  };

  team() = default;
  explicit team(const team_options& options) : team_options(options) {}

  /// Calls `f(piece, worker)` for each piece below `pieces`. The first exception stops the rest, and is
  /// rethrown.
  template <class F>
  void run(std::size_t pieces, order how, const F& f) {
    if (threads == 1 || pieces <= 1) {
      for (std::size_t k = 0; k < pieces; ++k) f(k, 0);
    } else {
      run_together(pieces, how, &f, [](const void* erased, std::size_t k, int worker) {
        (*static_cast<const F*>(erased))(k, worker);
      });
    }
  }

  /// The length of the ranges to cut `n` indices into: a multiple of `grain`.
  [[nodiscard]] std::size_t range_length(std::size_t n, std::size_t grain) const {
    if (threads == 1) return std::max<std::size_t>(n, 1);
    const std::size_t count = static_cast<std::size_t>(threads) * (balance ? ranges : 1);
    return round_up(std::max<std::size_t>(divide_up(n, count), 1), grain);
  }

  /// Calls `f(begin, end, worker)` for ranges of `length` that cover [0, n).
  template <class F>
  void for_ranges_of(std::size_t length, std::size_t n, const F& f, order how = order::any) {
    run(n <= length ? std::size_t{n != 0} : divide_up(n, length), how,
        [&](std::size_t k, int worker) { f(k * length, std::min(n, (k + 1) * length), worker); });
  }
  template <class F>
  void for_ranges(std::size_t n, std::size_t grain, const F& f) {
    // A long range of heavy indices would end in a slow scalar tail, and leave other threads waiting.
    const std::size_t length = range_length(n, grain);
    for_ranges_of(heavy && threads > 1 && grain == 1 ? std::min(length, widest_lanes) : length, n, f);
  }

  /// Waits until `turn` is `value`. Throws if another piece has failed, since it may then never be.
  void await(const std::atomic<std::size_t>& turn, std::size_t value) const;

  /// As the slice has them, if the call is one.
  [[nodiscard]] std::size_t first() const { return part != nullptr ? part->first : 0; }
  [[nodiscard]] void* partials() const { return part != nullptr ? part->partials : nullptr; }

  /// Whether any piece was offered to another thread.
  [[nodiscard]] bool shared_work() const { return shared_work_; }

 private:
  using erased_piece = void (*)(const void* f, std::size_t piece, int worker);
  void run_together(std::size_t pieces, order how, const void* f, erased_piece call);

  std::atomic<bool> failed_{false};
  bool shared_work_ = false;
};

/// A team, with what the compiler knows of the call's functions.
template <bool Vectorise>
struct crew {
  static constexpr bool vectorises = Vectorise;
  team& workers;

  team* operator->() const { return &workers; }

  /// Vector and scalar maths differ in the last bit, so ranges start on whole vectors, whatever the thread
  /// count.
  [[nodiscard]] std::size_t grain() const { return Vectorise && !workers.heavy ? widest_lanes : 1; }

  /// `body(i)` for each i of [begin, end), in any order.
  template <class Body>
  static void loop(std::size_t begin, std::size_t end, const Body& body) {
    if constexpr (Vectorise) {
      detail::on_widest_vectors([=]() YOKE_DETAIL_FLAT { detail::vector_loop(begin, end, body); });
    } else {
      for (std::size_t i = begin; i < end; ++i) body(i);
    }
  }

  /// `total = step(total, i)` for each i of [begin, end), where `total` is an integer and the order is free.
  template <class T, class Step>
  static T fold(std::size_t begin, std::size_t end, T total, const Step& step) {
    if constexpr (Vectorise) {
      return detail::on_widest_vectors(
          [=]() YOKE_DETAIL_FLAT { return detail::vector_fold(begin, end, total, step); });
    } else {
      for (std::size_t i = begin; i < end; ++i) total = step(total, i);
      return total;
    }
  }

  /// Whether `holds(i)` for any i of [begin, end). It asks about all. It is quickest where a `Lane` is as
  /// wide as what `holds` compares.
  template <class Lane = unsigned, class Holds>
  static bool any(std::size_t begin, std::size_t end, const Holds& holds) {
    const auto note = [holds](Lane found, std::size_t i) YOKE_DETAIL_FLAT {
      return static_cast<Lane>(found | static_cast<Lane>(holds(i) ? ~Lane{0} : 0));
    };
    return fold(begin, end, Lane{0}, note) != 0;
  }
};

/// The lane for `crew::any` over elements of `T`.
template <class T>
using lane_for = unsigned_of_size<number<T> ? sizeof(T) : 4>;

/// State that passes from each piece to the next, for kernels that read their input once and yet run in
/// parallel.
template <class State>
class chain {
 public:
  /// For pieces of `length`.
  chain(const team& workers, std::size_t length)
      : workers_(workers), length_(length), count_(workers.threads == 1 ? 1 : most_links) {
    std::uninitialized_default_construct_n(+links_, count_);
  }
  chain(const chain&) = delete;
  chain& operator=(const chain&) = delete;
  ~chain() { std::destroy_n(+links_, count_); }

  /// Runs `step(state)` after that of the piece that ends at `begin`.
  template <class Step>
  void pass(std::size_t begin, std::size_t end, const Step& step) {
    link& own = links_[link_at(begin)];
    link& next = links_[link_at(end)];
    if (own.reached.load(std::memory_order_acquire) != begin) workers_.await(own.reached, begin);
    if (&next != &own) next.state = std::move(own.state);
    step(next.state);
    next.reached.store(end, std::memory_order_release);
  }

  /// After the piece that ends at `end`, if that is the last.
  [[nodiscard]] const State& state(std::size_t end) const { return links_[link_at(end)].state; }

 private:
  /// Each piece waits on a cache line of its own, since a line that all watch is slow to write.
  struct alignas(64) link {
    std::atomic<std::size_t> reached{0};
    State state{};
  };
  static constexpr std::size_t most_links = sizeof(State) <= 256 ? 16 : 1;

  [[nodiscard]] std::size_t link_at(std::size_t index) const {
    return count_ == 1 ? 0 : divide_up(index, length_) % most_links;
  }

  const team& workers_;
  std::size_t length_;
  std::size_t count_;
  union {
    link links_[most_links];
  };
};

/// The length of a chain's pieces, which stay in one core's cache. It does not depend on the thread count.
constexpr std::size_t chain_length(std::size_t n, std::size_t element) {
  constexpr std::size_t shortest = 2048;
  constexpr std::size_t most_bytes = std::size_t{128} << 10;
  return round_up(std::clamp(n / 16, shortest, std::max(shortest, most_bytes / element)), widest_lanes);
}

}  // namespace yoke::detail
