// The planner and the cost model on made-up machines: they are told times, and no clock is read.
#include "plan/planner.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <utility>

#include "plan/shortcut.hpp"
#include "sites.hpp"
#include "tune/findings.hpp"
#include "tune/fit.hpp"

namespace yoke::detail {
namespace {

constexpr int cores = 16;
const cost_model priors(cores);

struct simulation {
  static constexpr std::size_t size = 100'000;

  // Seconds for each route.
  double alone = 0;
  double together = 0;
  double gpu = 0;
  double cold = 0;   ///< Added to a route's first run.
  double stall = 0;  ///< Added to some runs of the team.
  int stall_every = 1;
  offer device{.place = 0, .model = &priors, .traffic = {.up = 4.0 * size, .waits = true}};
  offer host{};
  demand asked{.call = {"reduce", size, 4.0 * size}, .size = size, .threads = cores, .model = &priors};

  /// The time that `count` calls take.
  double run(int count) {
    double total = 0;
    for (int call = 0; call < count; ++call) {
      const int one_in = size < timings.alone_below ? 64 : size == timings.together_at ? 8 : 1;
      if (++calls % one_in != 0) {
        total += take(one_in == 64 ? route::alone : route::together);
        continue;
      }
      std::array offers{device, host};
      const choice made = [&] {
        planner plan(timings, asked);
        for (offer& each : offers) plan.price(each);
        return plan.choose(offers);
      }();
      const double seconds = take(made.how.how);
      learn(timings, size, made.how, seconds);
      if (!made.taken->is_gpu()) allow_shortcut(timings, asked, made, offers, seconds);
      total += seconds;
    }
    return total;
  }

  double take(route how) {
    wakings += how == route::together && last != how ? 1 : 0;
    last = how;
    const double seconds = how == route::alone ? alone : how == route::together ? together : gpu;
    ++runs[how];
    return seconds + (runs[how] == 1 ? cold : 0) +
           (how == route::together && runs[how] % stall_every == 0 ? stall : 0);
  }

  int calls = 0;
  int wakings = 0;
  site& timings = new_site();
  route last = route::alone;
  by_route<int> runs{};
};

TEST(planner, settles_on_the_best_route_within_ten_calls_despite_cold_first_runs) {
  std::mt19937 bits(1);
  std::uniform_real_distribution<double> uniform;
  for (int machine = 0; machine < 300; ++machine) {
    simulation on;
    on.alone = 1e-6 * std::pow(1e5, uniform(bits));
    on.together = 4e-6 + on.alone / (1 + 15 * uniform(bits));
    on.gpu = 45e-6 + on.alone / 1000 + 1e-3 * uniform(bits);
    on.cold = 3e-3 * uniform(bits);
    on.run(10);
    const double best = std::min({on.alone, on.together, on.gpu});
    EXPECT_LT(on.run(20), 1.1 * 20 * best) << "machine " << machine;
    EXPECT_LT(on.run(1000), 1.05 * 1000 * best) << "machine " << machine;
  }
}

TEST(planner, is_not_misled_for_long_by_a_slow_timing_at_another_size) {
  for (const double slowdown : {10.0, 100.0}) {
    simulation on{.alone = 1e-3, .together = 0.1e-3, .gpu = 0.5e-3};
    learn(on.timings, simulation::size / 10, {route::alone}, slowdown * on.alone / 10);
    const demand smaller{.call = {"reduce", 1e4, 4e4}, .size = 10'000, .threads = cores, .model = &priors};
    static_cast<void>(planner(on.timings, smaller));
    on.run(1000);
    EXPECT_LT(on.run(100), 100 * 1.5 * on.together) << slowdown;
  }
}

TEST(planner, does_not_try_every_route_again_at_each_size_of_a_growing_call) {
  for (const double gpu_pace : {0.025, 0.7, 1.4, 5.0}) {
    site& timings = new_site();
    double total = 0;
    double best = 0;
    for (std::size_t size = 1 << 16; size <= 1 << 30; size *= 2) {
      const auto n = static_cast<double>(size);
      const demand asked{.call = {"for_each_index", n, n}, .size = size, .threads = cores, .model = &priors};
      std::array offers{offer{.place = 0, .model = &priors}, offer{}};
      const choice made = [&] {
        planner plan(timings, asked);
        for (offer& each : offers) plan.price(each);
        return plan.choose(offers);
      }();
      const double team = 0.3e-6 * n;
      const double gpu = 10e-3 + gpu_pace * team;
      const double seconds = made.taken->is_gpu() ? gpu : made.how.how == route::alone ? cores * team : team;
      learn(timings, size, made.how, seconds);
      total += seconds;
      best += std::min(team, gpu);
    }
    EXPECT_LT(total, 1.02 * best) << gpu_pace;
  }
}

TEST(planner, leaves_a_gpu_that_another_job_takes_and_comes_back) {
  for (const double busy : {1.3e-3, 5e-3, 0.1}) {
    simulation on{.alone = 10e-3, .together = 1e-3, .gpu = 0.2e-3};
    on.run(2000);
    EXPECT_EQ(on.last, route::gpu_staged);
    on.gpu = busy;
    const int before = on.runs[route::gpu_staged];
    on.run(20);
    EXPECT_LE(on.runs[route::gpu_staged] - before, 12) << busy;
    on.run(30);
    EXPECT_LT(on.run(1000), 1000 * 1.05 * on.together) << busy;
    on.gpu = 0.2e-3;
    on.run(12'000);
    EXPECT_LT(on.run(100), 100 * 0.3e-3) << busy;
  }
}

TEST(planner, leaves_cores_on_which_the_team_sometimes_stalls) {
  simulation on{.alone = 300e-6, .together = 25e-6, .gpu = 2e-3};
  on.run(100);
  EXPECT_EQ(on.last, route::together);
  on.stall = 8e-3;
  const int before = on.runs[route::together];
  on.run(20);
  EXPECT_LE(on.runs[route::together] - before, 12);
  on.stall_every = 3;
  on.run(50);
  EXPECT_LT(on.run(2000), 2000 * 1.1 * on.alone);
}

TEST(planner, tries_one_core_if_the_team_has_stalled_from_the_start) {
  simulation on{.alone = 200e-6, .together = 20e-6, .gpu = 2e-3, .stall = 8e-3};
  learn(on.timings, simulation::size, {route::together}, on.stall);
  note_stalling_team(on.timings, simulation::size);
  on.run(10);
  EXPECT_NEAR(on.run(10), 10 * on.alone, 1e-9);
}

TEST(planner, lets_short_queued_calls_skip_it_for_a_while) {
  site& timings = new_site();
  const demand asked{{}, 1000};
  const offer device{.place = 1};
  allow_gpu_shortcut(timings, asked, {.taken = &device, .seconds = 5e-6, .timing_interval = 3}, {},
                     fastest.where, 0);
  EXPECT_EQ(take_gpu_shortcut(timings, 1001, fastest.where, 0), lane::host);
  EXPECT_EQ(take_gpu_shortcut(timings, 1000, cpu.where, 0), lane::host);
  EXPECT_EQ(take_gpu_shortcut(timings, 1000, fastest.where, 1), lane::host);
  for (const int place : {1, 1, lane::host})
    EXPECT_EQ(take_gpu_shortcut(timings, 1000, fastest.where, 0), place);
}

TEST(planner, soon_tries_a_team_again_whose_first_runs_were_all_slow) {
  simulation on{.alone = 20e-3, .together = 3e-3, .gpu = 1e-3};
  history::of(on.timings).at(size_class(simulation::size / 10)).core_rate = 2e-3 / simulation::size;
  for (int call = 0; call < 3; ++call) learn(on.timings, simulation::size, {route::together}, on.together);
  on.together = 0.12e-3;
  on.run(25);
  EXPECT_LT(on.run(100), 100 * 1.2 * on.together);
}

TEST(planner, is_not_moved_by_one_hiccup) {
  simulation on{.alone = 10e-3, .together = 1e-3, .gpu = 0.5e-3};
  on.run(20);
  learn(on.timings, simulation::size, history::of(on.timings).at(size_class(simulation::size)).latest, 1);
  EXPECT_NEAR(on.run(10), 10 * on.gpu, 1e-9);
}

TEST(planner, never_starts_a_gpu_only_to_try_it) {
  simulation on{.alone = 10e-3, .together = 1e-3, .gpu = 1e-4};
  on.device.start = 0.35;
  on.run(5000);
  EXPECT_EQ(on.runs[route::gpu_staged], 0);
}

TEST(planner, starts_a_gpu_for_a_call_that_pays_for_that_alone) {
  simulation on{.alone = 160, .together = 10, .gpu = 0.1};
  on.device.start = 0.35;
  learn(on.timings, simulation::size, {route::together}, on.together);
  on.run(1);
  EXPECT_EQ(on.last, route::gpu_staged);
}

TEST(planner, counts_results_that_the_host_reads_back) {
  simulation on{.alone = 400e-6, .together = 40e-6, .gpu = 5e-6};
  on.device.traffic = {};
  on.device.fetch_back = 200e-6;
  on.run(20);
  EXPECT_EQ(on.last, route::gpu);
  on.asked.results_fetched = 1;
  on.run(1);
  on.asked.results_fetched = 0;
  on.run(2);
  EXPECT_EQ(on.last, route::gpu) << "after a single fetch";
  on.asked.results_fetched = 1;
  on.run(10);
  EXPECT_EQ(on.last, route::together);
}

TEST(planner, counts_a_round_trip_for_queued_calls_that_the_program_waits_for) {
  simulation on{.alone = 2e-3, .together = 200e-6, .gpu = 5e-6};
  on.device.traffic = {};
  on.device.link.round_trip = 1e-3;
  on.run(20);
  EXPECT_EQ(on.last, route::gpu);
  on.asked.waited = 1;
  on.run(10);
  EXPECT_EQ(on.last, route::together);
}

TEST(planner, soon_moves_vectors_back_to_cores_that_had_a_slow_spell) {
  simulation on{.alone = 800e-6, .together = 50e-6, .gpu = 90e-6};
  on.run(20);
  on.together = 150e-6;
  while (on.last != route::gpu_staged) on.run(1);
  on.together = 50e-6;
  on.host.move = 240e-6;
  const int before = on.runs[route::together];
  on.run(60);
  EXPECT_GT(on.runs[route::together], before);
}

TEST(planner, short_calls_skip_it_until_they_become_heavy) {
  simulation on{.alone = 0.5e-6, .together = 4e-6, .gpu = 30e-6};
  on.run(10);
  EXPECT_EQ(on.timings.settled_threads(simulation::size, fastest), 1);
  EXPECT_EQ(on.timings.settled_threads(simulation::size, yoke::gpu), 0);
  on.alone = 1;
  on.run(64 - on.calls % 64);
  EXPECT_EQ(on.timings.settled_threads(simulation::size, fastest), 0);
}

TEST(least_energy, counts_idle_power) {
  const auto settles_on = [](const power_draw& watts) {
    const machine_power power({}, watts, cores);
    simulation on{.alone = 20e-6, .together = 10e-6, .gpu = 1};
    on.asked.power = &power;
    on.run(20);
    return on.last;
  };
  power_draw watts;
  watts.cpu = 160;
  watts.cpu_idle = 0;
  EXPECT_EQ(settles_on(watts), route::alone);
  // An idle GPU draws for as long as the call takes, so it now pays to hurry.
  watts.gpu = 700;
  watts.gpu_idle = 300;
  EXPECT_EQ(settles_on(watts), route::together);
}

TEST(least_energy, seldom_wakes_a_team_that_nearly_wins) {
  const machine_power power(
      {}, {.cpu_idle = 0, .cpu_one = {}, .cpu = 160, .gpu_idle = {}, .gpu_copying = {}, .gpu = {}}, cores);
  simulation on{.alone = 20e-6, .together = 2e-6, .gpu = 1};
  on.asked.power = &power;
  on.run(20'000);
  EXPECT_EQ(on.last, route::alone);
  EXPECT_LE(on.wakings, 3);
}

TEST(least_energy, tries_a_team_until_its_threads_have_woken) {
  const machine_power power(
      {}, {.cpu_idle = 100, .cpu_one = {}, .cpu = 160, .gpu_idle = {}, .gpu_copying = {}, .gpu = {}}, cores);
  simulation on{.alone = 10e-6, .together = 11e-6, .gpu = 1};
  on.asked.power = &power;
  while (on.runs[route::together] < 15 && on.calls < 100) on.run(1);
  on.together = 2e-6;
  on.run(100);
  EXPECT_EQ(on.last, route::together);
}

TEST(least_energy, passes_over_a_gpu_that_is_a_little_faster_and_much_hungrier) {
  power_draw watts;
  watts.cpu = 100;
  watts.gpu = 600;
  watts.gpu_idle = 50;
  const machine_power power(watts, {}, cores);
  for (const auto& [gpu, best] : {std::pair{0.7e-3, route::together}, {0.1e-3, route::gpu}}) {
    simulation on{.alone = 16e-3, .together = 1e-3, .gpu = gpu};
    on.device.traffic = {};
    learn(on.timings, simulation::size, {route::together}, on.together);
    on.asked.power = &power;
    on.run(15);
    EXPECT_EQ(on.last, best);
  }
}

/// Samples that follow the formulas exactly, but for sorts, whose kernels take `sort_factor` times as long.
calibration made_up(const machine_constants& truth, const link_speed& link, double sort_factor) {
  calibration made{"made up", link, truth};
  for (const double cost : {0.2e-9, 2e-9, 50e-9, 5e-9}) {
    curve kernel{"kernel", cost == 5e-9 ? "sort" : "transform", 1, false, cost == 0.2e-9};
    for (std::size_t size = 256; size < 100'000'000; size *= 3) {
      const auto n = static_cast<double>(size);
      sample at{n, 8 * n, {4 * n, 4 * n, 0, true}, cost * n};
      for (const route how : {route::alone, route::together, route::gpu, route::gpu_staged})
        at.seconds[how] =
            formula(truth, how, kernel.workload_at(at), at.core, kernel.crossing_at(at, how), link);
      if (kernel.algorithm == "sort") at.seconds[route::gpu] *= sort_factor;
      kernel.samples.push_back(at);
    }
    made.curves.push_back(kernel);
  }
  return made;
}

TEST(cost_model, predicts_unseen_calls_on_machines_unlike_its_priors) {
  std::mt19937 bits(2);
  std::uniform_real_distribution<double> exponent(-1.5, 1.5);
  for (int machine = 0; machine < 10; ++machine) {
    machine_constants truth = machine_constants::priors(cores);
    for (const constant_name& each : constant_names) truth.*each.member *= std::exp2(exponent(bits));
    const link_speed link = machine % 2 == 0 ? link_speed{50e9, 40e9, 8e-6} : link_speed{1e8, 1e8, 1e-3};
    calibration measured = made_up(truth, link, 1);
    measured.constants = tune::fit_constants(measured, cores);
    const cost_model model(measured);
    for (const double n : {1e3, 1e5, 3e7}) {
      const workload call{"for_each", n, 8 * n};
      const double core = 11e-9 * n;
      for (const route how : {route::together, route::gpu, route::gpu_staged}) {
        const crossing traffic = how == route::gpu_staged ? crossing{4 * n, 4 * n, 0, true} : crossing{};
        EXPECT_NEAR(model.predict(how, call, {route::alone, core}, traffic, link) /
                        formula(truth, how, call, core, traffic, link),
                    1, 0.2)
            << "machine " << machine << ", size " << n;
      }
    }
  }
}

TEST(cost_model, learns_what_the_formulas_miss_from_the_same_algorithm) {
  const cost_model model(made_up(machine_constants::priors(cores), {}, 10));
  const auto ratio = [&](const char* algorithm) {
    const workload call{algorithm, 1e6, 8e6};
    return model.predict(route::gpu, call, {route::alone, 4e-3}) /
           priors.predict(route::gpu, call, {route::alone, 4e-3});
  };
  EXPECT_NEAR(ratio("sort"), 10, 1);
  EXPECT_NEAR(ratio("transform"), 1, 0.2);
}

TEST(crossovers, are_where_the_curves_cross_despite_one_disturbed_timing) {
  const machine_constants truth = machine_constants::priors(cores);
  curve kernel = made_up(truth, {1e8, 1e8, 1e-3}, 1).curves[1];
  kernel.samples[8].seconds[route::together] *= 100;
  const tune::crossovers found = tune::find_crossovers(kernel);
  const double even = truth.fork / (2e-9 * (1 - 1 / truth.speedup) - 8 / truth.memory_rate);
  EXPECT_NEAR(found.team.value_or(0) / even, 1, 0.1);
  EXPECT_FALSE(found.gpu_host);
}

}  // namespace
}  // namespace yoke::detail
