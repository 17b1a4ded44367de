// yoke-heat's rows move between ranks. The times are made up, so the machine's load plays no part.
#include <gtest/gtest.h>

#include <yoke/mpi/grid.hpp>

#include "solve/balance.hpp"
#include "solve/simulation.hpp"

namespace heat {
namespace {

namespace mpi = yoke::mpi;

TEST(job, heat_is_the_same_after_its_rows_have_moved) {
  problem posed = parse_problem(built_in_problem, "the built-in problem");
  posed.cells = {23, 61};
  posed.time_step = 0.02;
  for (const method how : {method::multigrid, method::cg}) {
    simulation still(posed, how, device::cpu), moved(posed, how, device::cpu);
    for (int step = 1; step <= 3; ++step) {
      still.step(step);
      moved.step(step);
      mpi::set_rate(mpi::rank() == step % 2 ? 1 + 100 * (step - 1) : 3);
      moved.follow_rates();
    }
    const std::vector<double> expected = still.u(), found = moved.u();
    for (std::size_t k = 0; k < found.size(); ++k) EXPECT_NEAR(found[k], expected[k], 1e-12) << k;
    EXPECT_NEAR(moved.add_up().checksum / still.add_up().checksum, 1, 1e-12);
  }
}

/// The step after which even shares of 1,000 rows each first move, or 0. Other ranks' steps take a second.
int step_of_move(const std::vector<double>& first_ranks_seconds, double setting_up = 0.01) {
  mpi::set_rate(1);
  const auto cells = mpi::distribute(yoke::extents{1000 * mpi::ranks(), 1});
  balance shares(1);
  const auto steps = static_cast<int>(first_ranks_seconds.size());
  for (int step = 1; step <= steps; ++step) {
    const double seconds = mpi::rank() == 0 ? first_ranks_seconds[step - 1] : 1;
    if (shares.wants_move(cells, {seconds, setting_up, steps - step})) return step;
  }
  return 0;
}

TEST(job, rows_move_only_for_a_difference_that_lasts_and_pays) {
  if (mpi::ranks() == 1) return;
  EXPECT_EQ(step_of_move({1.01, 1.01, 1.01, 1.01}), 0);
  EXPECT_EQ(step_of_move({1.5, 0.7, 1.5, 0.7, 1.5}), 0);
  EXPECT_EQ(step_of_move({1.5, 1.5, 1.5, 1.5}, 10), 0);
  EXPECT_EQ(step_of_move({1, 1.5, 1.5}), 0);

  EXPECT_EQ(step_of_move({1, 1.5, 1.5, 1.5}), 3);
  const std::vector<std::size_t> starts = mpi::shares(1000 * static_cast<std::size_t>(mpi::ranks()));
  EXPECT_NEAR(1.5 * static_cast<double>(starts[1]), static_cast<double>(starts[2] - starts[1]), 2);

  EXPECT_EQ(step_of_move({0.1, 0.1, 0.1}), 2);
  EXPECT_EQ(mpi::shares(1000 * static_cast<std::size_t>(mpi::ranks()))[1], 1250);
}

}  // namespace
}  // namespace heat
