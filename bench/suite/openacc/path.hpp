#pragma once

#include <algorithm>

#include "problems.hpp"

namespace suite::path {

void solve(const input& in, std::vector<int>& cost) {
  const int n = in.columns;
  const std::uint8_t* wall = in.wall.data();
  std::vector<int> scratch(2 * (n + 2));
  int *both = scratch.data(), *out = cost.data();
#pragma acc data copyin(wall[ : in.wall.size()]) create(both[ : 2 * (n + 2)]) copyout(out[ : n])
  {
    int last = 0, next = n + 2;
#pragma acc parallel loop gang vector vector_length(128)
    for (int x = 0; x < n + 2; ++x) both[last + x] = both[next + x] = x == 0 || x > n ? blocked : 0;
    for (int row = 0; row < in.rows; ++row) {
#pragma acc parallel loop gang vector vector_length(128) async
      for (int x = 0; x < n; ++x) {
        const int left = both[last + x], middle = both[last + x + 1], right = both[last + x + 2];
        both[next + x + 1] = wall[row * n + x] + std::min(std::min(left, middle), right);
      }
      std::swap(last, next);
    }
#pragma acc parallel loop gang vector vector_length(128) wait
    for (int x = 0; x < n; ++x) out[x] = both[last + x + 1];
  }
}

}  // namespace suite::path
