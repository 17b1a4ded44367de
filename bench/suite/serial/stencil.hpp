#pragma once

#include "problems.hpp"

namespace suite::stencil {

void solve(const input& in, std::vector<float>& temperature) {
  const int side = in.side;
  temperature = in.temperature;
  std::vector<float> next(temperature.size());
  for (int step = 0; step < in.steps; ++step) {
    const float* t = temperature.data();
    for (int y = 1; y < side - 1; ++y) {
      for (int i = y * side + 1; i < (y + 1) * side - 1; ++i) {
        const float flow = t[i - side] + t[i - 1] + t[i + 1] + t[i + side] - 4 * t[i];
        next[i] = t[i] + spread * flow - cooling * t[i] + in.power[i];
      }
    }
    temperature.swap(next);
  }
}

}  // namespace suite::stencil
