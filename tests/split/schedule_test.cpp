// The schedule of a split, in simulated time.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "execute/split_schedule.hpp"

namespace yoke::detail {
namespace {

/// A device as it really is. Its time may depend on which indices it gets.
using real_time = std::function<double(const interval&)>;

real_time steady(double rate, double fixed) {
  return [=](const interval& slice) { return fixed + static_cast<double>(slice.size()) / rate; };
}

struct history {
  double seconds = 0;
  std::vector<std::vector<interval>> slices;  ///< Of each lane.
};

history simulate(const cut_points& cuts, const std::vector<pace>& expected,
                 const std::vector<real_time>& real, std::size_t refusing = ~std::size_t{0}) {
  constexpr double slack = 0.005;
  constexpr double never = std::numeric_limits<double>::infinity();
  schedule plan(cuts, expected, schedule::divide(cuts, expected, {}, slack), slack);
  history seen{0, std::vector<std::vector<interval>>(expected.size())};
  std::vector<double> free_at(expected.size(), 0);
  for (;;) {
    const auto lane =
        static_cast<std::size_t>(std::min_element(free_at.begin(), free_at.end()) - free_at.begin());
    if (free_at[lane] == never) break;
    seen.seconds = free_at[lane];
    if (!seen.slices[lane].empty()) plan.finish(lane, real[lane](seen.slices[lane].back()));
    const interval slice = plan.claim(lane, seen.seconds);
    free_at[lane] = slice.empty() || lane == refusing ? never : seen.seconds + real[lane](slice);
    if (slice.empty()) continue;
    if (lane == refusing) {
      plan.give_back(lane, 0);
    } else {
      seen.slices[lane].push_back(slice);
    }
  }
  seen.slices.push_back(plan.left());
  return seen;
}

void expect_each_index_once(const history& seen, const cut_points& cuts) {
  std::vector<interval> all;
  for (const auto& lane : seen.slices) all.insert(all.end(), lane.begin(), lane.end());
  std::sort(all.begin(), all.end(), [](const interval& a, const interval& b) { return a.begin < b.begin; });
  std::size_t reached = 0;
  for (const interval& slice : all) {
    ASSERT_EQ(slice.begin, reached);
    ASSERT_LT(slice.begin, slice.end);
    ASSERT_EQ(cuts.nearest(slice.end), slice.end);
    reached = slice.end;
  }
  EXPECT_EQ(reached, cuts.n());
}

constexpr std::size_t n = 100'000'000;
const cut_points tiles(n, 4096);

pace cpu_at(double rate, bool measured = true) { return {rate, measured, 5e-6}; }
pace gpu_at(double rate, bool measured = true) { return {rate, measured, 30e-6, std::size_t{1} << 18}; }

/// The part of the sum of their rates that a CPU and a GPU reach.
double efficiency(const std::vector<pace>& expected, double cpu, double gpu) {
  return n / (cpu + gpu) / simulate(tiles, expected, {steady(cpu, 5e-6), steady(gpu, 30e-6)}).seconds;
}

TEST(schedule, tries_a_gpu_on_a_function_that_was_guessed_trivial) {
  const history seen =
      simulate(tiles, {cpu_at(1e14, false), gpu_at(1e14, false)}, {steady(3e6, 5e-6), steady(3e8, 30e-6)});
  EXPECT_LT(seen.seconds, 1.01 * n / 3e8);
}

TEST(schedule, gives_out_each_index_once_whatever_the_devices_do) {
  std::mt19937_64 bits(1);
  const auto power = [&](double low, double high) {
    return std::pow(10, std::uniform_real_distribution(low, high)(bits));
  };
  for (int round = 0; round < 2000 && !HasFailure(); ++round) {
    const auto size = static_cast<std::size_t>(power(0, 12));
    std::vector<std::size_t> only{0, size};
    for (std::size_t k = bits() % 40; k > 0; --k) only.push_back(bits() % size);
    std::sort(only.begin(), only.end());
    only.erase(std::unique(only.begin(), only.end()), only.end());
    const cut_points cuts = round % 3 == 0 ? cut_points(only) : cut_points(size, 64 << bits() % 7);
    std::vector<pace> expected;
    std::vector<real_time> real;
    for (std::size_t k = 1 + bits() % 5; k > 0; --k) {
      expected.push_back({power(5, 10), bits() % 2 == 0, power(-6, -3), bits() % 2 == 0 ? 0 : size / 8});
      real.push_back(steady(power(5, 10), power(-6, -3)));
    }
    const std::size_t refusing = bits() % 10;
    const history seen = simulate(cuts, expected, real, refusing);
    expect_each_index_once(seen, cuts);
    EXPECT_TRUE(refusing < expected.size() || seen.slices.back().empty()) << round;
    for (const auto& lane : seen.slices) EXPECT_LT(lane.size(), 200U) << round;
  }
}

TEST(schedule, nears_the_sum_of_known_rates) {
  for (const double gpu : {1e8, 1e9, 4e9, 2e10})
    EXPECT_GT(efficiency({cpu_at(1e9), gpu_at(gpu)}, 1e9, gpu), 0.97) << gpu;
}

TEST(schedule, corrects_rates_that_are_a_third_off) {
  for (const double error : {0.67, 1.5}) {
    EXPECT_GT(efficiency({cpu_at(1e9 * error), gpu_at(2e9)}, 1e9, 2e9), 0.95) << error;
    EXPECT_GT(efficiency({cpu_at(1e9), gpu_at(2e9 * error)}, 1e9, 2e9), 0.95) << error;
  }
}

TEST(schedule, needs_no_rates_at_all) {
  for (const double gpu : {1e7, 1e8, 1e9, 4e9})
    EXPECT_GT(efficiency({cpu_at(1e10, false), gpu_at(1e9, false)}, 1e8, gpu), 0.9) << gpu;
}

TEST(schedule, follows_a_cost_that_grows_with_the_index) {
  const auto rising = [](double rate) -> real_time {
    return [=](const interval& slice) {
      return static_cast<double>(slice.size()) * static_cast<double>(slice.begin + slice.end) / n / rate;
    };
  };
  EXPECT_GT(n / 2e9 / simulate(tiles, {cpu_at(1e9), gpu_at(1e9)}, {rising(1e9), rising(1e9)}).seconds, 0.9);
}

TEST(schedule, leaves_two_devices_one_stretch_each) {
  const history seen = simulate(tiles, {cpu_at(3e9), gpu_at(2e9)}, {steady(1e9, 5e-6), steady(2e9, 30e-6)});
  EXPECT_EQ(seen.slices[0].back().end, seen.slices[1].back().begin);
  EXPECT_LE(seen.slices[1].size(), 8U);
}

TEST(schedule, gives_the_share_of_a_device_that_refuses_to_the_rest) {
  const history seen = simulate(tiles, {cpu_at(1e9), gpu_at(2e9)}, {steady(1e9, 5e-6), steady(2e9, 0)}, 1);
  EXPECT_TRUE(seen.slices.back().empty());
  EXPECT_LT(seen.seconds, 1.01 * n / 1e9);
}

TEST(schedule, keeps_an_earlier_division_only_while_it_is_nearly_as_good) {
  const std::vector<std::size_t> before{tiles.nearest(n / 2), n};
  const auto ends = [&](double gpu) {
    return schedule::divide(tiles, std::vector{cpu_at(1e9), gpu_at(gpu)}, before, 0.05);
  };
  EXPECT_EQ(ends(1.05e9), before);
  EXPECT_NEAR(static_cast<double>(ends(3e9)[0]), n / 4.0, n / 100.0);
}

}  // namespace
}  // namespace yoke::detail
