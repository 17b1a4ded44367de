#pragma once

#include <cmath>

#include "problems.hpp"

namespace suite::options {

void solve(const input& in, std::vector<float>& price) {
  for (std::size_t i = 0; i < price.size(); ++i) {
    const float spread = volatility * std::sqrt(in.years[i]);
    const float d1 = (std::log(in.spot[i] / in.strike[i]) + rate * in.years[i]) / spread + spread / 2;
    const float owed = in.strike[i] * std::exp(-rate * in.years[i]);
    price[i] = (in.spot[i] * std::erfc(-d1 * root_half) - owed * std::erfc((spread - d1) * root_half)) / 2;
  }
}

}  // namespace suite::options
