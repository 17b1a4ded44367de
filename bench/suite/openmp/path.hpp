#pragma once

#include <algorithm>
#include <memory>

#include "problems.hpp"

namespace suite::path {

void solve(const input& in, std::vector<int>& cost) {
  const std::size_t n = in.columns;
  const auto scratch = std::make_unique_for_overwrite<int[]>(2 * (n + 2));
#pragma omp parallel
  {
    int *last = scratch.get(), *next = last + n + 2;
#pragma omp for schedule(static)
    for (std::size_t x = 0; x < n + 2; ++x) last[x] = next[x] = x == 0 || x > n ? blocked : 0;
    for (int row = 0; row < in.rows; ++row) {
      const std::uint8_t* wall = &in.wall[row * n];
#pragma omp for simd schedule(simd : static)
      for (std::size_t x = 0; x < n; ++x) {
        const int left = last[x], middle = last[x + 1], right = last[x + 2];
        next[x + 1] = wall[x] + std::min(std::min(left, middle), right);
      }
      std::swap(last, next);
    }
#pragma omp for schedule(static)
    for (std::size_t x = 0; x < n; ++x) cost[x] = last[x + 1];
  }
}

}  // namespace suite::path
