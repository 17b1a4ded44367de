#pragma once

#include <yoke/yoke.hpp>

#include "problems.hpp"

namespace suite::stencil {

void solve(const input& in, std::vector<float>& temperature) {
  const std::size_t side = in.side;
  const yoke::borrowed heat(in.power);
  yoke::vector<float> now(in.temperature), later(now.size());
  const auto advance = YOKE_FN((std::size_t k, auto t, auto power, auto next) {
    const std::size_t i = k + side;
    const float flow = t[i - side] + t[i - 1] + t[i + 1] + t[i + side] - 4 * t[i];
    next[i] = t[i] + spread * flow - cooling * t[i] + power[i];
  });
  const auto clear_edges = YOKE_FN((std::size_t y, auto t) { t[y * side] = t[y * side + side - 1] = 0; });
  for (int step = 0; step < in.steps; ++step) {
    yoke::for_each_index(side * (side - 2), advance, read(now), read(heat), write(later));
    yoke::for_each_index(side, clear_edges, write(later));
    now.swap(later);
  }
  yoke::copy(now, temperature);
}

}  // namespace suite::stencil
