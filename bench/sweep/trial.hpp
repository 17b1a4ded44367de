// One case: checks every entrant's answer, and times them.
#pragma once

#include <fmt/core.h>
#include <omp.h>

#include <stdexcept>
#include <thread>

#include "entrant.hpp"

namespace bench::sweep {

struct outcome {
  double own = INFINITY;  ///< Seconds for one call.
  double best = INFINITY;
  std::string peer;

  /// The peer's time over Yoke's.
  [[nodiscard]] double ratio() const { return best / own; }
  /// The same, less the 50 ns that a call may cost.
  [[nodiscard]] double lenient_ratio() const { return best / std::max(own - 50e-9, 1e-9); }
};

template <class T>
class trial {
 public:
  trial(host_arrays<T>& data, const step_info& what) : data_(data), what_(what) {}

  /// Throws if a peer's answer differs.
  outcome run(const entrant& own, const std::vector<entrant>& peers) {
    const answer expected = answer_of(own);
    std::vector<std::pair<double, const entrant*>> times;
    for (const entrant& peer : peers) {
      const answer found = answer_of(peer);
      if (found[0] == lacking) continue;
      // A peer's float total loses whole digits.
      if (!what_.has('s') || !std::is_same_v<T, float> || data_.n < 100'000) compare(peer, found, expected);
      times.emplace_back(time(peer, 1), &peer);
    }
    if (times.empty()) return {};
    const auto [seconds, best] = *std::ranges::min_element(times);
    // Once more in turn, so that a slow spell of the machine does not fall on one side alone. The planner
    // tries each route up to three times.
    const double first = time(own, 12);
    const double again = time(*best, 1);
    return {std::min(first, time(own, 1)), std::min(seconds, again), best->name};
  }

 private:
  /// The result, and a number for each output of the last window.
  using answer = std::array<double, 4>;

  answer answer_of(const entrant& who) {
    who.reset();
    std::ranges::fill(data_.counts, 0);
    const double result = who.run(what_.which);
    who.fetch();
    const auto weighted = [&](const auto& array, std::size_t most) {
      const auto* const last = array.data() + array.size() - array.size() / data_.windows;
      const std::size_t count =
          what_.has('c') ? std::min(most, static_cast<std::size_t>(std::max(result, 0.0))) : most;
      double total = 0;
      for (std::size_t i = 0; i < count; i += count / 20'011 + 1)
        total += static_cast<double>(key_of(last[i])) * static_cast<double>(i + 1);
      return total;
    };
    return {result, weighted(data_.out, data_.n), weighted(data_.places, data_.n),
            what_.which == step::histogram ? weighted(data_.counts, bin_count) : 0};
  }

  void compare(const entrant& peer, const answer& found, const answer& expected) const {
    // An element on the edge of a bin may fall on either side.
    const double tolerance = what_.which == step::histogram ? 0.05 : what_.has('s') ? 1e-3 : 1e-9;
    for (std::size_t k = 0; k < found.size(); ++k) {
      if (std::abs(found[k] - expected[k]) <= tolerance * expected[k]) continue;
      throw std::runtime_error(fmt::format("{} of {}: {} gives {} where yoke gives {}", what_.name, data_.n,
                                           peer.name, found[k], expected[k]));
    }
  }

  double time(const entrant& who, int warm_ups) const {
    // The last one's threads must stop spinning. OpenMP's would go on for many milliseconds.
    omp_pause_resource_all(omp_pause_soft);
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
    const std::function<void()> reset = what_.has('p') ? who.reset : nullptr;
    return median_seconds([&] { who.run(what_.which); }, reset, warm_ups, 1.5e-3) /
           static_cast<double>(data_.windows);
  }

  host_arrays<T>& data_;
  step_info what_;
};

}  // namespace bench::sweep
