// The operations of the grid, their data, and how a contender is timed. Knows nothing of Yoke.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define BENCH_HOST_DEVICE __host__ __device__
#else
#define BENCH_HOST_DEVICE
#endif

namespace bench {

enum class operation : std::uint8_t {
  saxpy,
  option,
  sum,
  scan,
  copy_if,
  sort,
  sort_by_key,
  reduce_by_key,
  histogram
};
inline constexpr std::array operation_names{"saxpy", "option",      "sum",           "scan",     "copy_if",
                                            "sort",  "sort_by_key", "reduce_by_key", "histogram"};

inline constexpr std::size_t bins = 256;

/// One operation's arrays, all on the host or all on the GPU.
struct arrays {
  std::size_t n;
  const float* x;  ///< x and y are uniform in [0, 1).
  const float* y;
  const int* keys;  ///< Runs of random length, 8 on average.
  float* out;       ///< Also what is sorted: a copy of x.
  int* out_keys;    ///< Also the values of sort_by_key: a copy of keys.
  int* counts;      ///< `bins` of them.
};

/// Runs an operation to its end, and returns the sum or count if it has one.
using runner = std::function<double(operation, const arrays&)>;

struct contender {
  std::string name;
  runner run;
  bool has_reduce_by_key = true;
};

struct saxpy {
  BENCH_HOST_DEVICE float operator()(float x, float y) const { return 2.5F * x + y; }
};

// A macro, so that Yoke and the peers get the very same body. It prices a call by Black and Scholes.
#define BENCH_OPTION_PRICE                                                                                \
  (float x, float y) {                                                                                    \
    constexpr float strike = 100, rate = 0.02F, volatility = 0.3F;                                        \
    const float spot = 50 + 100 * x, years = 0.25F + 2 * y;                                               \
    const float spread = volatility * std::sqrt(years);                                                   \
    const float d1 = (std::log(spot / strike) + rate * years) / spread + 0.5F * spread;                   \
    const float paid = strike * std::exp(-rate * years);                                                  \
    return 0.5F * (spot * std::erfc(-0.70710678F * d1) - paid * std::erfc(-0.70710678F * (d1 - spread))); \
  }

struct option {
  BENCH_HOST_DEVICE float operator() BENCH_OPTION_PRICE
};

struct upper_half {
  BENCH_HOST_DEVICE bool operator()(float x) const { return x >= 0.5F; }
};

/// The median time of `run()` in seconds, after `warm_ups` calls or as many as fit in a second. `reset()`
/// comes before each, untimed; where there is none, short calls are timed in batches.
inline double median_seconds(const std::function<void()>& run, const std::function<void()>& reset = {},
                             int warm_ups = 2) {
  using clock = std::chrono::steady_clock;
  const auto timed = [&](int calls) {
    if (reset) reset();
    const clock::time_point start = clock::now();
    for (int call = 0; call < calls; ++call) run();
    return std::chrono::duration<double>(clock::now() - start).count();
  };
  constexpr double warm_up_time = 2e-3;
  constexpr double budget = 6e-3;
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
