#pragma once

#include <utility>

#include "problems.hpp"

namespace suite::stencil {

void solve(const input& in, std::vector<float>& temperature) {
  const int side = in.side, cells = side * side;
  std::vector<float> scratch(cells);
  const float *first = in.temperature.data(), *power = in.power.data();
  // The last step lands in the output.
  float *t = temperature.data(), *next = scratch.data();
#pragma acc data copyin(first[ : cells], power[ : cells]) copyout(t[ : cells]) create(next[ : cells])
  {
    if (in.steps % 2 != 0) std::swap(t, next);
#pragma acc parallel loop gang vector vector_length(128) present(first[ : cells], t[ : cells], next[ : cells])
    for (int i = 0; i < cells; ++i) t[i] = next[i] = first[i];
    for (int step = 0; step < in.steps; ++step) {
#pragma acc parallel loop gang vector_length(256) num_gangs(side) async present(power[ : cells], \
                                                                                t[ : cells], next[ : cells])
      for (int y = 1; y < side - 1; ++y) {
#pragma acc loop vector
        for (int i = y * side + 1; i < (y + 1) * side - 1; ++i) {
          const float flow = t[i - side] + t[i - 1] + t[i + 1] + t[i + side] - 4 * t[i];
          next[i] = t[i] + spread * flow - cooling * t[i] + power[i];
        }
      }
      std::swap(t, next);
    }
#pragma acc wait
  }
}

}  // namespace suite::stencil
