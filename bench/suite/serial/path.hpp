#pragma once

#include <algorithm>

#include "problems.hpp"

namespace suite::path {

void solve(const input& in, std::vector<int>& cost) {
  const std::size_t n = in.columns;
  std::vector<int> last(n + 2, blocked), next(n + 2, blocked);
  std::fill_n(&last[1], n, 0);
  for (int row = 0; row < in.rows; ++row) {
    const std::uint8_t* wall = &in.wall[row * n];
    for (std::size_t x = 0; x < n; ++x) {
      next[x + 1] = wall[x] + std::min(std::min(last[x], last[x + 1]), last[x + 2]);
    }
    last.swap(next);
  }
  std::copy_n(&last[1], n, cost.begin());
}

}  // namespace suite::path
