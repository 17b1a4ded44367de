#pragma once

#include <yoke/yoke.hpp>

#include "problems.hpp"

namespace suite::options {

void solve(const input& in, std::vector<float>& price) {
  const auto value = YOKE_FN((float spot, float strike, float years) {
    const float spread = volatility * std::sqrt(years);
    const float d1 = (std::log(spot / strike) + rate * years) / spread + spread / 2;
    const float owed = strike * std::exp(-rate * years);
    return (spot * std::erfc(-d1 * root_half) - owed * std::erfc((spread - d1) * root_half)) / 2;
  });
  yoke::transform(yoke::views::zip(in.spot, in.strike, in.years), price, value);
}

}  // namespace suite::options
