#pragma once

#include <yoke/yoke.hpp>

#include "problems.hpp"

namespace suite::path {

void solve(const input& in, std::vector<int>& cost) {
  const std::size_t n = in.columns;
  yoke::vector<int> last(n + 2, blocked), next(n + 2, blocked);
  yoke::fill(last.subspan(1, n), 0);
  const auto descend = YOKE_FN((std::size_t x, auto wall, auto above, auto below) {
    below[x + 1] = wall[x] + yoke::minimum{}(yoke::minimum{}(above[x], above[x + 1]), above[x + 2]);
  });
  for (int row = 0; row < in.rows; ++row) {
    yoke::for_each_index(n, descend, yoke::read(std::span(&in.wall[row * n], n)), read(last), write(next));
    last.swap(next);
  }
  yoke::copy(last.subspan(1, n), cost);
}

}  // namespace suite::path
