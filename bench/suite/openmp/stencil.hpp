#pragma once

#include <algorithm>
#include <memory>

#include "problems.hpp"

namespace suite::stencil {

void solve(const input& in, std::vector<float>& temperature) {
  const int side = in.side;
  const auto scratch = std::make_unique_for_overwrite<float[]>(temperature.size());
#pragma omp parallel
  {
    // The last step lands in the output.
    float *t = temperature.data(), *next = scratch.get();
    if (in.steps % 2 != 0) std::swap(t, next);
#pragma omp for schedule(static)
    for (int i = 0; i < side * side; ++i) t[i] = next[i] = in.temperature[i];
    for (int step = 0; step < in.steps; ++step) {
#pragma omp for schedule(static)
      for (int y = 1; y < side - 1; ++y) {
#pragma omp simd
        for (int i = y * side + 1; i < (y + 1) * side - 1; ++i) {
          const float flow = t[i - side] + t[i - 1] + t[i + 1] + t[i + side] - 4 * t[i];
          next[i] = t[i] + spread * flow - cooling * t[i] + in.power[i];
        }
      }
      std::swap(t, next);
    }
  }
}

}  // namespace suite::stencil
