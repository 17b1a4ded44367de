// The operations of the grid, and their data. Knows nothing of Yoke.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "timing.hpp"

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

}  // namespace bench
