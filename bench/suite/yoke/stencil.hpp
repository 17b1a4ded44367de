#pragma once

#include <yoke/grid.hpp>

#include "problems.hpp"

namespace suite::stencil {

void solve(const input& in, std::vector<float>& temperature) {
  const int side = in.side;
  const yoke::borrowed heat(in.power);
  yoke::vector<float> now(in.temperature), later(now.size());
  const auto advance = YOKE_FN((yoke::coordinate y, yoke::coordinate x, auto t, auto power, auto next) {
    const yoke::coordinate i = (y + 1) * side + x + 1;
    const float flow = t[i - side] + t[i - 1] + t[i + 1] + t[i + side] - 4 * t[i];
    next[i] = t[i] + spread * flow - cooling * t[i] + power[i];
  });
  for (int step = 0; step < in.steps; ++step) {
    yoke::for_each_index(yoke::extents(side - 2, side - 2), advance, read(now), read(heat), write(later));
    now.swap(later);
  }
  yoke::copy(now, temperature);
}

}  // namespace suite::stencil
