#pragma once

#include <yoke/yoke.hpp>

#include "problems.hpp"

namespace suite::stencil {

inline void solve(const input& in, std::vector<float>& temperature) {
  const std::size_t side = in.side, inner = side * (side - 2);
  const yoke::borrowed heat(in.power);
  yoke::vector<float> now(in.temperature), later(now.size());
  for (int step = 0; step < in.steps; ++step) {
    yoke::for_each_index(inner, YOKE_FN((std::size_t k, auto t, auto power, auto next) {
      const std::size_t i = k + side;
      const float flow = t[i - side] + t[i - 1] + t[i + 1] + t[i + side] - 4 * t[i];
      next[k] = t[i] + spread * flow - cooling * t[i] + power[i];
    }), yoke::read(now), yoke::read(heat), yoke::overwrite(later.subspan(side, inner)).per_index(1));
    yoke::for_each_index(side, YOKE_FN((std::size_t y, auto t) { t[y * side] = t[y * side + side - 1] = 0; }),
                                        yoke::write(later));
    now.swap(later);
  }
  yoke::copy(now, temperature);
}

}  // namespace suite::stencil
