// The planner on made-up machines: it is told times, and no clock is read.
#include "plan/planner.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <utility>

namespace yoke::detail {
namespace {

class simulation {
 public:
  static constexpr std::size_t size = 100'000;

  // Seconds for each route.
  double alone = 0;
  double together = 0;
  double gpu = 0;
  double gpu_once = 0;
  double cold = 0;  ///< Added to a route's first run.

  /// The time that `count` calls take.
  double run(int count) {
    double total = 0;
    for (int call = 0; call < count; ++call) {
      std::array offers{
          offer{.place = 0, .is_gpu = true, .each_time = 20e-6, .staged = true, .once = gpu_once},
          offer{.place = -1}};
      last = choose(timings, {size, 4.0 * size, 1, 16, 16}, offers).how;
      double seconds = last == route::alone ? alone : last == route::together ? together : gpu;
      if (!std::exchange(warm_[static_cast<std::size_t>(last)], true)) seconds += cold;
      learn(timings, size, last, seconds);
      if (last != route::gpu_staged) allow_shortcut(timings, size, last);
      total += seconds;
    }
    return total;
  }

  site timings;
  route last = route::alone;

 private:
  std::array<bool, 5> warm_{};
};

TEST(planner, settles_on_the_best_route_despite_cold_first_runs) {
  std::mt19937 bits(1);
  std::uniform_real_distribution<double> uniform;
  for (int machine = 0; machine < 300; ++machine) {
    simulation on;
    on.alone = 1e-6 * std::pow(1e5, uniform(bits));
    on.together = 4e-6 + on.alone / (1 + 15 * uniform(bits));
    on.gpu = 25e-6 + on.alone / 1000 + 1e-3 * uniform(bits);
    on.cold = 3e-3 * uniform(bits);
    on.run(12);
    const double best = std::min({on.alone, on.together, on.gpu});
    EXPECT_LT(on.run(2000), 1.15 * 2000 * best) << "machine " << machine;
  }
}

TEST(planner, is_not_misled_for_long_by_a_slow_timing_at_another_size) {
  for (const double slowdown : {10.0, 100.0}) {
    simulation on;
    on.alone = 1e-3;
    on.together = 0.1e-3;
    on.gpu = 0.5e-3;
    learn(on.timings, simulation::size / 10, route::alone, slowdown * on.alone / 10);
    on.run(1000);
    EXPECT_LT(on.run(100), 100 * 1.5 * on.together) << slowdown;
  }
}

TEST(planner, follows_a_machine_that_changes) {
  simulation on;
  on.alone = 10e-3;
  on.together = 1e-3;
  on.gpu = 0.2e-3;
  on.run(20);
  EXPECT_EQ(on.last, route::gpu_staged);
  on.gpu = 5e-3;
  on.run(20);
  EXPECT_EQ(on.last, route::together);
  on.gpu = 0.2e-3;
  on.run(5000);
  EXPECT_LT(on.run(100), 100 * 0.5e-3);
}

TEST(planner, never_pays_a_one_off_cost_only_to_try_a_route) {
  simulation on;
  on.alone = 10e-3;
  on.together = 1e-3;
  on.gpu = 1e3;
  on.gpu_once = 0.35;
  EXPECT_LT(on.run(5000), on.gpu);
}

TEST(planner, short_calls_skip_it_until_they_become_heavy) {
  simulation on;
  on.alone = 0.5e-6;
  on.together = 4e-6;
  on.gpu = 30e-6;
  on.run(10);
  EXPECT_EQ(on.timings.settled_threads(simulation::size, fastest), 1);
  EXPECT_EQ(on.timings.settled_threads(simulation::size, yoke::gpu), 0);
  on.alone = 1;
  on.run(1);
  EXPECT_EQ(on.timings.settled_threads(simulation::size, fastest), 0);
}

}  // namespace
}  // namespace yoke::detail
