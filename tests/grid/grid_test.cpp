// Grids in one process.
#include "../support/expect.hpp"
#include "../support/fixtures.hpp"
#include "checks.hpp"

namespace yoke_test {

using plane = yoke::grid<int, 2>;

void number_cells(const yoke::policy& where, const yoke::extents<2>& cells, plane& g) {
  yoke::for_each_index(where, cells,
                       YOKE_FN((coordinate i, coordinate j, auto u) { u(i, j) = static_cast<int>(1000 * i + j); }),
                                yoke::overwrite(g));
}

/// Sums of 2 by 2 cells, times `factors[0] + factors[1]`, with their largest and a count for each row's
/// parity.
void coarsen(const yoke::policy& where, const plane& fine, const yoke::vector<int>& factors, plane& coarse,
             yoke::vector<int>& largest, std::vector<int>& counts) {
  yoke::for_each_index(where, coarse.extents(),
                       YOKE_FN((coordinate i, coordinate j, auto f, auto u, auto out, auto most, auto parity) {
                         out(i, j) = (f[0] + f[1]) * (u(2 * i, 2 * j) + u(2 * i, 2 * j + 1) + u(2 * i + 1, 2 * j) +
                                                      u(2 * i + 1, 2 * j + 1));
                         most.max(0, out(i, j));
                         parity.add(i % 2, 1);
                       }),
                       yoke::read_once<2>(factors), yoke::read(fine).per_index(2), yoke::overwrite(coarse),
                       yoke::max_into(largest), yoke::sum_into(counts));
}

struct transpose {
  void operator()(coordinate i, coordinate j, yoke::cells<const int, 2> in, yoke::cells<int, 2> out) const {
    out(i, j) = in(j, i);
  }
};

class grids : public policy_test {};

TEST_P(grids, stencils_match_plain_loops) {
  check_stencils(policy(), [](const auto& cells) { return cells; });
}

TEST_P(grids, a_call_over_part_leaves_the_rest) {
  plane g({300, 5}, 0, {}, -1);
  number_cells(policy(), g.extents().between({70, 1}, {1000, 3}), g);
  const auto cells = g.read();
  for (coordinate i = 0; i < 300; ++i) {
    for (coordinate j = 0; j < 5; ++j)
      ASSERT_EQ(cells(i, j), i >= 70 && (j == 1 || j == 2) ? 1000 * i + j : -1);
  }
}

TEST_P(grids, finer_grids_constants_and_tallies_share_a_pass) {
  plane fine({602, 140}, 1);
  plane coarse({301, 70});
  number_cells(policy(), fine.extents(), fine);
  yoke::vector<int> largest{0};
  std::vector<int> counts(2);
  coarsen(policy(), fine, {1, 2}, coarse, largest, counts);
  const auto cells = coarse.read();
  for (coordinate i = 0; i < 301; ++i) {
    for (coordinate j = 0; j < 70; ++j) ASSERT_EQ(cells(i, j), 3 * (8000 * i + 8 * j + 2002));
  }
  EXPECT_EQ(largest.read()[0], cells(300, 69));
  EXPECT_EQ(counts, (std::vector{151 * 70, 150 * 70}));
}

YOKE_TEST_ON(grids, all_targets());

TEST(grid, host_writes_reach_the_halo) {
  yoke::grid<std::uint32_t, 1> g(yoke::extents{3}, 1, yoke::periodic), out = g;
  std::vector<std::uint32_t> sum(1);
  for (const std::uint32_t value : {1, 2}) {
    g.write()(2) = value;
    yoke::for_each_index(g.extents(), yoke::portable(neighbourhood<1>{1}), yoke::read(g), yoke::write(out),
                         yoke::sum_into(sum));
    EXPECT_EQ(out.read()(0), 31 * 31 * value);
  }
}

TEST(grid, anywhere_reaches_any_row) {
  plane g({90, 90}), turned = g;
  number_cells(yoke::cpu, g.extents(), g);
  yoke::for_each_index(g.extents(), transpose{}, yoke::read(g).anywhere(), yoke::overwrite(turned));
  EXPECT_EQ(turned.read()(3, 80), 80'003);
}

TEST(grid, mistakes_are_named) {
  plane g({4, 4}, 1), small({4, 3});
  const auto call = [](const plane& from, plane& to) {
    yoke::for_each_index(from.extents(), transpose{}, yoke::read(from), yoke::overwrite(to));
  };
  EXPECT_TRUE(
      throws({"for_each_index", "grid_test.cpp", "does not cover", "(4, 3)"}, [&] { call(g, small); }));
  EXPECT_TRUE(throws({"overlap"}, [&] { call(g, g); }));
  EXPECT_TRUE(throws({"negative"}, [] { yoke::extents{3, -1}; }));
  EXPECT_TRUE(throws({"2^48"}, [] { yoke::extents{1 << 30, 1 << 30, 1 << 30}; }));
  EXPECT_TRUE(throws({"halo"}, [] { plane({2, 2}, -1); }));
  EXPECT_TRUE(throws({"within"}, [&] { static_cast<void>(yoke::read(g).within(2)); }));
  EXPECT_TRUE(throws({"both ends"}, [&] { g.set_boundary(0, yoke::periodic, yoke::reflecting); }));
  EXPECT_TRUE(throws({"one value"}, [&] { g.assign(std::vector<int>(15)); }));
  const auto guard = g.read();
  EXPECT_TRUE(throws({"guard"}, [&] { number_cells(yoke::cpu, g.extents(), g); }));
}

TEST(checked_grid, a_cell_past_the_footprint_is_named) {
  need_variable("YOKE_CHECK", "1");
  if (IsSkipped()) return;
  plane g({4, 4}, 1), turned = g;
  EXPECT_TRUE(throws({"YOKE_CHECK", "cell (2, 0)"}, [&] {
    yoke::for_each_index(g.extents(), transpose{}, yoke::read(g), yoke::overwrite(turned));
  }));
}

}  // namespace yoke_test
