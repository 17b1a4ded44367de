// A GPU's joules are measured. The CPU's are too where it has a sensor; else they follow from the watts in
// YOKE_WATTS and the time that this process's threads have run.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <random>
#include <yoke/meter.hpp>

#include "stopwatch.hpp"
#include "suites.hpp"
#include "system/host.hpp"
#include "system/settings.hpp"

namespace yoke::detail::placement {
namespace {

constexpr double turn = 4e-3;

struct entrant {
  const char* name;
  contender who;
  double busy_cores = 0;
  double watts = 0;
  std::vector<double> times{};

  [[nodiscard]] double seconds() const { return median(times); }
  [[nodiscard]] double joules() const { return watts * seconds(); }

  void take_turn() {
    who.resume();
    if (times.empty()) who.calls(10);
    times.push_back(who.steady(turn, 3));
    who.suspend();
  }

  void measure_power() {
    constexpr double region = 0.29;
    who.resume();
    yoke::meter sensors({.align = true});
    const std::clock_t before = std::clock();
    const stopwatch watch;
    while (watch.seconds() < region) who.calls(static_cast<int>(turn / seconds()) + 1);
    busy_cores = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / watch.seconds();
    const yoke::measurement taken = sensors.stop();
    who.suspend();
    for (const yoke::energy_reading& each : taken.sensors)
      watts += each.in_total ? each.watts.value_or(0) : 0;
    if (taken.joules(yoke::energy_domain::package)) return;
    const power_draw& stated = current_settings().watts;
    const double idle = stated.cpu_idle.value_or(0);
    watts += idle + (stated.cpu.value_or(0) - idle) * std::min(busy_cores / usable_cores(), 1.0);
  }
};

/// `least_energy` first, and then the forced policies that could beat it. A sensor needs a long region, over
/// which the machine's pace drifts. So it gives the power, and short turns in changing order give the time.
std::vector<entrant> race(const test_case& timed, const machine& known) {
  constexpr int rounds = 15;
  std::vector<entrant> all{{"least_energy", {timed, yoke::least_energy, known}}};
  all[0].take_turn();
  for (const auto& [name, policy] : forced_policies()) {
    entrant next{name, {timed, policy, known}};
    if (name == std::string_view("seq") && timed.size >= 500'000 && usable_cores() >= 4) continue;
    next.take_turn();
    // No route draws a third of another's power, since idle devices count.
    if (next.seconds() < 3 * all[0].seconds()) all.push_back(next);
  }
  for (entrant& each : all) each.measure_power();
  std::vector<entrant*> order(all.size());
  std::ranges::transform(all, order.begin(), [](entrant& each) { return &each; });
  std::mt19937 bits(1);
  for (int round = 1; round < rounds; ++round) {
    std::ranges::shuffle(order, bits);
    for (entrant* each : order) each->take_turn();
  }
  return all;
}

}  // namespace

void run_energy(data& on, const machines& known) {
  if (!known.tuned.power().knows_cpu() || (has_gpu() && !known.tuned.power().knows_gpu())) {
    fmt::print("\nThe energy table needs each device's power, from `yoke tune` or YOKE_WATTS.\n");
    return;
  }
  fmt::print("\nEnergy of a call over the best forced policy's\n{:<16}{:<8}{:>9}{:>7}{:>10}{:>14}      {}\n",
             "", "data", "n", "best", "mJ", "least_energy", "µs/watts/busy cores");
  const auto with = [&](const char* name, std::size_t size, home at) {
    return test_case{kernel_named(name), on, size, at};
  };
  double logs = 0;
  int count = 0;
  for (const test_case& timed :
       {with("polynomial", 70'001, home::host), with("dot", 130'003, home::host),
        with("option", 9'001, home::vectors), with("option", 3'000'017, home::host),
        with("descending sort", 555'557, home::host), with("running maximum", 3'000'017, home::vectors)}) {
    on.make_vectors(timed.size);
    const std::vector<entrant> all = race(timed, known.tuned);
    if (all.size() == 1) continue;
    const entrant& best = *std::ranges::min_element(all.begin() + 1, all.end(), {}, &entrant::joules);
    fmt::print("{:<16}{:<8}{:>9}{:>7}{:>10.3f}{:>8.2f} {:<10}", timed.what.name,
               timed.at == home::host ? "host" : "vectors", timed.size, best.name, best.joules() * 1e3,
               all[0].joules() / best.joules(), all[0].who.route_name());
    for (const entrant& each : all)
      fmt::print(" {} {:.1f}/{:.0f}/{:.1f}", each.name, each.seconds() * 1e6, each.watts, each.busy_cores);
    fmt::print("\n");
    logs += std::log(all[0].joules() / best.joules());
    ++count;
  }
  fmt::print("least_energy: {:.3f} in geometric mean\n", std::exp(logs / count));
}

}  // namespace yoke::detail::placement
