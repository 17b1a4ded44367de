// Checks of grids that hold for any policy and any number of ranks.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <random>
#include <vector>
#include <yoke/grid.hpp>

namespace yoke_test {

using yoke::coordinate;

/// A weighted sum over the whole neighbourhood, corners included, so that any wrong cell shows.
template <std::size_t N>
struct neighbourhood {
  coordinate reach;

  template <class In, class Out, class Sum>
  YOKE_HOST_DEVICE void operator()(coordinate i, In in, Out out, Sum sum) const {
    sum.add(0, out(i) = around([&](coordinate, coordinate, coordinate c) { return in(i + c); }));
  }
  template <class In, class Out, class Sum>
  YOKE_HOST_DEVICE void operator()(coordinate i, coordinate j, In in, Out out, Sum sum) const {
    sum.add(0, out(i, j) = around([&](coordinate, coordinate b, coordinate c) { return in(i + b, j + c); }));
  }
  template <class In, class Out, class Sum>
  YOKE_HOST_DEVICE void operator()(coordinate i, coordinate j, coordinate k, In in, Out out, Sum sum) const {
    sum.add(0, out(i, j, k) =
                   around([&](coordinate a, coordinate b, coordinate c) { return in(i + a, j + b, k + c); }));
  }

  YOKE_DETAIL_EITHER_SIDE
  template <class Cell>
  YOKE_HOST_DEVICE std::uint32_t around(const Cell& cell) const {
    const coordinate deep = N == 3 ? reach : 0, tall = N >= 2 ? reach : 0;
    std::uint32_t total = 0;
    for (coordinate a = -deep; a <= deep; ++a) {
      for (coordinate b = -tall; b <= tall; ++b) {
        for (coordinate c = -reach; c <= reach; ++c) total = total * 31 + cell(a, b, c);
      }
    }
    return total;
  }
};

/// A grid as plain loops see it. The axes are the last `N` of three.
template <std::size_t N>
struct model_grid {
  using boundary = yoke::boundary<std::uint32_t>;

  yoke::point<3> sizes{1, 1, 1};
  boundary ends[3][2];
  std::vector<std::uint32_t> values;

  [[nodiscard]] std::uint32_t at(yoke::point<3> cell) const {
    using kind = yoke::detail::boundary_kind;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const coordinate size = sizes[axis];
      const boundary& end = ends[axis][cell[axis] < 0 ? 0 : 1];
      for (coordinate& x = cell[axis]; x < 0 || x >= size;) {
        if (end.kind == kind::fixed) return end.value;
        x = end.kind == kind::periodic ? x + (x < 0 ? size : -size) : x < 0 ? -1 - x : 2 * size - 1 - x;
      }
    }
    return values[(cell[0] * sizes[1] + cell[1]) * sizes[2] + cell[2]];
  }

  /// Returns the sum of the new values.
  std::uint32_t step(const neighbourhood<N>& rule) {
    std::vector<std::uint32_t> next;
    std::uint32_t total = 0;
    for (coordinate m = 0; m < static_cast<coordinate>(values.size()); ++m) {
      const coordinate i = m / sizes[2] / sizes[1], j = m / sizes[2] % sizes[1], k = m % sizes[2];
      next.push_back(
          rule.around([&](coordinate a, coordinate b, coordinate c) { return at({i + a, j + b, k + c}); }));
      total += next.back();
    }
    values = next;
    return total;
  }
};

/// Three steps of a stencil on random values, boundaries and halo, against the model. Each rank checks its
/// rows.
template <std::size_t N>
void check_stencil(const yoke::policy& where, const yoke::extents<N>& cells, std::mt19937& random) {
  const auto halo = static_cast<coordinate>(random() % 3 + (N == 3 ? 0 : 1));
  yoke::grid<std::uint32_t, N> now(cells, halo);
  model_grid<N> model;
  std::size_t count = 1;
  for (std::size_t axis = 0; axis < N; ++axis) {
    auto& ends = model.ends[3 - N + axis];
    const bool wraps = random() % 3 == 0;
    for (auto& end : ends) {
      end = yoke::fixed(random() % 3);
      if (random() % 2 == 0) end = yoke::reflecting;
      if (wraps) end = yoke::periodic;
    }
    now.set_boundary(axis, ends[0], ends[1]);
    count *= model.sizes[3 - N + axis] = cells[axis];
  }
  model.values.resize(count);
  for (std::uint32_t& value : model.values) value = random();
  const auto own = [&] {
    const auto first = model.values.begin() + (count == 0 ? 0 : cells.low()[0] * (count / cells[0]));
    return std::vector<std::uint32_t>(first, first + cells.own_cells());
  };
  yoke::grid<std::uint32_t, N> next = now;
  now.assign(own());

  yoke::vector<std::uint32_t> sum{7};
  std::uint32_t expected = 7;
  for (int step = 0; step < 3; ++step) {
    const neighbourhood<N> rule{halo};
    yoke::for_each_index(where, cells, yoke::portable(rule), yoke::read(now), yoke::overwrite(next),
                         yoke::sum_into(sum));
    swap(now, next);
    expected += model.step(rule);
  }
  const std::string shape = testing::PrintToString(cells.sizes()) + ", halo " + std::to_string(halo);
  EXPECT_TRUE(now.to_vector() == own()) << shape;
  EXPECT_EQ(sum.read()[0], expected) << shape;
}

/// Shapes from empty and thinner than the halo up to ones that threads, tiles and slices all have to cut.
template <class Share>
void check_stencils(const yoke::policy& where, const Share& share) {
  std::mt19937 random(7);
  for (int round = 0; round < 4; ++round) {
    for (const int n : {0, 1, 2, 5, 1000}) check_stencil(where, share(yoke::extents{n}), random);
    for (const auto& [rows, columns] : {std::pair{0, 3}, {3, 0}, {1, 1}, {2, 7}, {9, 1}, {5, 300}, {200, 17}})
      check_stencil(where, share(yoke::extents{rows, columns}), random);
    for (const auto& [planes, rows] : {std::pair{1, 1}, {2, 3}, {7, 6}})
      check_stencil(where, share(yoke::extents{planes, rows, 1 + 23 * round}), random);
  }
  check_stencil(where, share(yoke::extents{150'000}), random);
  check_stencil(where, share(yoke::extents{613, 259}), random);
  check_stencil(where, share(yoke::extents{131, 9, 33}), random);
}

}  // namespace yoke_test
