#pragma once

#include <cmath>

#include "problems.hpp"

namespace suite::options {

void solve(const input& in, std::vector<float>& price) {
  const int n = static_cast<int>(price.size());
  const float *spot = in.spot.data(), *strike = in.strike.data(), *years = in.years.data();
  float* out = price.data();
#pragma acc parallel loop gang vector vector_length(128) copyin(spot[ : n], strike[ : n], years[ : n]) \
    copyout(out[ : n])
  for (int i = 0; i < n; ++i) {
    const float spread = volatility * sqrtf(years[i]);
    const float d1 = (logf(spot[i] / strike[i]) + rate * years[i]) / spread + spread / 2;
    const float owed = strike[i] * expf(-rate * years[i]);
    out[i] = (spot[i] * erfcf(-d1 * root_half) - owed * erfcf((spread - d1) * root_half)) / 2;
  }
}

}  // namespace suite::options
