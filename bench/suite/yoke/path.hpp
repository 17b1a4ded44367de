#pragma once

#include <yoke/yoke.hpp>

#include "problems.hpp"

namespace suite::path {

inline void solve(const input& in, std::vector<int>& cost) {
  const std::size_t n = in.columns;
  yoke::vector<int> last(n + 2, blocked), next(n + 2, blocked);
  yoke::fill(last.subspan(1, n), 0);
  for (int row = 0; row < in.rows; ++row) {
    const std::span wall(&in.wall[row * n], n);
    yoke::transform(
        yoke::views::zip(wall, last.subspan(0, n), last.subspan(1, n), last.subspan(2, n)),
        next.subspan(1, n),
        YOKE_FN((std::uint8_t own, int left, int middle, int right) { return own + yoke::minimum{}(yoke::minimum{}(left, middle), right); }));
    last.swap(next);
  }
  yoke::copy(last.subspan(1, n), cost);
}

}  // namespace suite::path
