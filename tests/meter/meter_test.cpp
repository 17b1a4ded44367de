// Adding up samples, and meters over sensors whose readings the tests decide.
#include "yoke/meter.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <random>

#include "meter/recording.hpp"
#include "yoke/error.hpp"
#include "yoke/runtime.hpp"

namespace yoke::detail {
namespace {

sensor counting(std::function<double()> counter, double range = 0, double step = 1e-9) {
  sensor made;
  made.about.id = "package0";
  made.about.in_total = true;
  made.counter = std::move(counter);
  made.range = range;
  made.step = step;
  return made;
}

double unused() { return 0; }

double joules_of(const energy_reading& reading) { return reading.joules.value_or(NAN); }

template <class Condition>
void wait_until(const Condition& holds) {
  while (!holds()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

TEST(tally, adds_up_across_any_number_of_wraps) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const auto range = 2 + random() % 1000;
    const sensor source = counting(unused, static_cast<double>(range));
    tally sum(source);
    const auto first = random() % range;
    auto total = first;
    sum.start(0, static_cast<double>(first));
    for (int k = 1; k <= 50; ++k)
      sum.add(k, static_cast<double>((total += 1 + random() % (range - 1)) % range));
    EXPECT_EQ(joules_of(sum.reading(50)), static_cast<double>(total - first));
  }
}

TEST(tally, gives_no_reading_that_it_cannot_trust) {
  const auto problem = [](double range, double time, double value) {
    const sensor source = counting(unused, range);
    tally sum(source);
    sum.start(0, 100);
    sum.add(time, value);
    const energy_reading reading = sum.reading(time);
    EXPECT_EQ(reading.joules.has_value(), reading.problem.empty());
    return reading.problem;
  };
  EXPECT_EQ(problem(65'000, 60, 200), "");
  EXPECT_EQ(problem(0, 1e6, 200), "");
  EXPECT_TRUE(problem(65'000, 600, 200).starts_with("it went unread for 600 s"));
  EXPECT_TRUE(problem(0, 1, 50).starts_with("its counter was reset"));
  EXPECT_TRUE(problem(0, 1, 100).starts_with("its counter does not move"));
}

TEST(tally, gives_a_short_region_its_share_of_a_step) {
  const sensor source = counting(unused, 0, 0.1);
  tally sum(source);
  sum.start(0, 0);
  sum.add(0.02, 30);
  const energy_reading reading = sum.reading(0.02);
  EXPECT_DOUBLE_EQ(joules_of(reading), 6);
  EXPECT_DOUBLE_EQ(reading.watts.value_or(0), 300);
  EXPECT_DOUBLE_EQ(reading.uncertainty, 30);
}

TEST(tally, a_stepping_counter_is_within_its_uncertainty_of_a_steady_load) {
  const sensor source = counting(unused, 0, 0.1);
  std::mt19937 random(1);
  std::uniform_real_distribution<double> seconds(0.2, 3);
  const auto counter = [](double time) { return 25 * std::floor(time / 0.1); };
  for (int round = 0; round < 1000; ++round) {
    const double begin = seconds(random), length = seconds(random);
    tally sum(source);
    sum.start(begin, counter(begin));
    sum.add(begin + length, counter(begin + length));
    const energy_reading reading = sum.reading(length);
    EXPECT_NEAR(joules_of(reading), 250 * length, reading.uncertainty + 1e-9) << begin << ' ' << length;
  }
}

TEST(tally, integrates_power) {
  sensor source;
  source.power = unused;
  tally sum(source);
  sum.start(0, 10);
  sum.add(1, 30);
  sum.plot(1);
  sum.add(2, 30);
  sum.plot(2);
  const energy_reading reading = sum.reading(2);
  EXPECT_DOUBLE_EQ(joules_of(reading), 50);
  ASSERT_EQ(reading.trace.size(), 2U);
  EXPECT_DOUBLE_EQ(reading.trace[0].watts, 20);
  EXPECT_DOUBLE_EQ(reading.trace[1].watts, 30);
}

TEST(recording, nests) {
  std::atomic<double> joules = 1000;
  const std::vector sensors{counting([&] { return joules.load(); })};
  recording outer(sensors, {});
  joules += 1;
  {
    recording inner(sensors, {});
    joules += 10;
    EXPECT_EQ(inner.read().joules(), 10);
  }
  joules += 100;
  EXPECT_EQ(outer.read().joules(), 111);
}

TEST(recording, polls_only_a_counter_that_wraps) {
  std::atomic<int> wrapping = 0, wide = 0;
  const std::vector sensors{counting([&] { return ++wrapping * 6 % 10 * 1e8; }, 1e9),
                            counting([&] { return ++wide; })};
  recording region(sensors, {});
  wait_until([&] { return wrapping >= 6; });
  const measurement result = region.read();
  EXPECT_GE(joules_of(result.sensors[0]), 6 * 6e8);
  EXPECT_EQ(std::fmod(joules_of(result.sensors[0]), 6e8), 0);
  EXPECT_EQ(wide, 2);
}

TEST(recording, waits_for_a_counter_that_has_not_moved) {
  int reads = 0;
  const std::vector sensors{counting([&] { return ++reads < 4 ? 0 : 30; }, 0, 1000)};
  const measurement result = recording(sensors, {}).read();
  EXPECT_DOUBLE_EQ(result.sensors[0].watts.value_or(0), 0.03);
  EXPECT_GT(result.sensors[0].uncertainty, joules_of(result.sensors[0]));
}

TEST(recording, aligns_both_ends_with_steps) {
  int reads = 0;
  const std::vector sensors{counting([&] { return std::floor(reads++ / 4.0) * 30; }, 0, 1000)};
  recording region(sensors, {.align = true});
  EXPECT_EQ(reads, 5);
  EXPECT_DOUBLE_EQ(region.read().sensors[0].uncertainty, 30);
  EXPECT_EQ(reads, 9);
}

TEST(recording, rides_out_a_busy_sensor_but_not_a_lost_one) {
  int reads = 0, failures = 1;
  const std::vector sensors{counting([&] { return failures-- > 0 ? throw error("it is gone") : ++reads; })};
  recording region(sensors, {});
  EXPECT_EQ(region.read().joules(), 1);
  failures = 100;
  const measurement result = region.read();
  EXPECT_EQ(result.joules(), std::nullopt);
  EXPECT_EQ(result.sensors[0].problem, "it is gone");
}

TEST(recording, traces_a_coarse_counter_by_its_power) {
  std::atomic<int> asked = 0, reads = 0;
  std::vector sensors{counting([&] { return ++reads; }, 0, 0.1)};
  sensors[0].power = [&] { return 10.0 * ++asked; };
  recording region(sensors, {.trace = true});
  wait_until([&] { return asked >= 2; });
  const std::vector<power_sample> trace = region.read().sensors[0].trace;
  ASSERT_GE(trace.size(), 2U);
  EXPECT_EQ(trace[1].watts, 20);
  EXPECT_GT(trace[1].seconds, trace[0].seconds);
}

TEST(measurement, totals_leave_out_overlaps_and_idle_power) {
  const auto reading = [](const char* id, energy_domain domain, bool in_total, double joules) {
    energy_reading made;
    made.id = id;
    made.domain = domain;
    made.in_total = in_total;
    made.joules = joules;
    made.watts = joules / 2;
    return made;
  };
  const measurement busy{
      2,
      {reading("package0", energy_domain::package, true, 100),
       reading("cores0", energy_domain::other, false, 70), reading("gpu0", energy_domain::gpu, true, 600)}};
  EXPECT_EQ(busy.joules(), 700);
  EXPECT_EQ(busy.joules(energy_domain::gpu), 600);
  EXPECT_EQ(busy.joules(energy_domain::dram), std::nullopt);
  EXPECT_EQ(busy.find("gpu1"), nullptr);

  const measurement extra = busy.above({2, {reading("gpu0", energy_domain::gpu, true, 200)}});
  EXPECT_EQ(extra.joules(), 400);
  EXPECT_EQ(extra.sensors[0].problem, "its idle power is unknown");
}

TEST(meter, gives_a_reading_or_a_reason_and_never_starts_cuda) {
  meter region;
  const measurement result = region.stop();
  EXPECT_GT(result.seconds, 0);
  EXPECT_EQ(region.read().seconds, result.seconds);
  ASSERT_FALSE(result.sensors.empty());
  for (const energy_reading& each : result.sensors) EXPECT_NE(joules_of(each) > 0, !each.problem.empty());
  EXPECT_FALSE(gpu_usage().started);
}

TEST(meter, repeats_a_region_and_gives_its_mean) {
  int calls = 0;
  const measurement mean = meter::repeat([&] { ++calls; }, 0.01);
  EXPECT_GE(mean.seconds * calls, 0.01);
  EXPECT_THROW(meter::repeat([] {}, NAN), error);
  EXPECT_THROW(meter::idle(-1), error);
}

}  // namespace
}  // namespace yoke::detail
