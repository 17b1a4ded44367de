// How contenders are timed.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <functional>
#include <vector>

namespace bench {

/// The median time of `run()` in seconds, after `warm_ups` calls or as many as fit in a second. `reset()`
/// comes before each, untimed; where there is none, short calls are timed in batches.
inline double median_seconds(const std::function<void()>& run, const std::function<void()>& reset = {},
                             int warm_ups = 2, double budget = 6e-3) {
  using clock = std::chrono::steady_clock;
  const auto timed = [&](int calls) {
    if (reset) reset();
    const clock::time_point start = clock::now();
    for (int call = 0; call < calls; ++call) run();
    return std::chrono::duration<double>(clock::now() - start).count();
  };
  const double warm_up_time = budget / 3;
  double once = 0;
  double spent = 0;
  for (int call = 0; (call < warm_ups && spent < 1) || spent < warm_up_time; ++call) spent += once = timed(1);
  if (once > 1) return once;  // A cold start is no part of this to speak of.
  const int batch = reset ? 1 : static_cast<int>(20e-6 / once) + 1;
  std::vector<double> times;
  for (spent = 0; times.size() < (once > 0.1 ? 1U : 3U) || (spent < budget && times.size() < 400);) {
    spent += times.emplace_back(timed(batch));
  }
  std::nth_element(times.begin(), times.begin() + static_cast<std::ptrdiff_t>(times.size() / 2), times.end());
  return times[times.size() / 2] / batch;
}

/// Takes each timing in turn, for three rounds or until it has taken half a second, and keeps the best of
/// each. So a slow spell of the machine does not fall on one contender alone.
inline std::vector<double> race(const std::vector<std::function<double()>>& timings) {
  std::vector<double> best(timings.size(), INFINITY);
  std::vector<std::chrono::duration<double>> spent(timings.size());
  for (int round = 0; round < 3; ++round) {
    for (std::size_t k = 0; k < timings.size(); ++k) {
      if (spent[k].count() > 0.5) continue;
      const auto start = std::chrono::steady_clock::now();
      best[k] = std::min(best[k], timings[k]());
      spent[k] += std::chrono::steady_clock::now() - start;
    }
  }
  return best;
}

}  // namespace bench
