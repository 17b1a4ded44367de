#pragma once

#include <cmath>

#include "problems.hpp"

namespace suite::options {

void solve(const input& in, std::vector<float>& price) {
  const float *spot = in.spot.data(), *strike = in.strike.data(), *years = in.years.data();
  float* out = price.data();
#pragma omp parallel for simd schedule(simd : static)
  for (std::size_t i = 0; i < price.size(); ++i) {
    const float spread = volatility * std::sqrt(years[i]);
    const float d1 = (std::log(spot[i] / strike[i]) + rate * years[i]) / spread + spread / 2;
    const float owed = strike[i] * std::exp(-rate * years[i]);
    out[i] = (spot[i] * std::erfc(-d1 * root_half) - owed * std::erfc((spread - d1) * root_half)) / 2;
  }
}

}  // namespace suite::options
