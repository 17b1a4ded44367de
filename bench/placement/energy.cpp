// A GPU's joules are measured. The CPU's are too where it has a sensor; else they follow from the watts in
// YOKE_WATTS and the time that this process's threads have run.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <yoke/meter.hpp>

#include "stopwatch.hpp"
#include "suites.hpp"
#include "system/host.hpp"
#include "system/settings.hpp"

namespace yoke::detail::placement {
namespace {

struct cost {
  double seconds;
  double joules;
};

cost cost_of_call(contender& who) {
  constexpr double region = 0.29;
  who.resume();
  who.calls(10);
  const double once = who.steady(0.02, 1);
  yoke::meter sensors({.align = true});
  const std::clock_t before = std::clock();
  const stopwatch watch;
  const double seconds = who.calls(static_cast<int>(region / once) + 1);
  const double busy_cores = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / watch.seconds();
  const yoke::measurement taken = sensors.stop();
  who.suspend();
  double watts = 0;
  for (const yoke::energy_reading& each : taken.sensors) watts += each.in_total ? each.watts.value_or(0) : 0;
  if (!taken.joules(yoke::energy_domain::package)) {
    const power_draw& stated = current_settings().watts;
    const double idle = stated.cpu_idle.value_or(0);
    watts += idle + (stated.cpu.value_or(0) - idle) * std::min(busy_cores / usable_cores(), 1.0);
  }
  return {seconds, watts * seconds};
}

}  // namespace

void run_energy(data& on, const machines& known) {
  if (!known.tuned.power().knows_cpu() || (has_gpu() && !known.tuned.power().knows_gpu())) {
    fmt::print("\nThe energy table needs each device's power, from `yoke tune` or YOKE_WATTS.\n");
    return;
  }
  fmt::print("\nEnergy of a call over the best forced policy's\n{:<16}{:<8}{:>9}{:>7}{:>10}{:>14}{:>20}\n",
             "", "data", "n", "best", "mJ", "least_energy", "quickest forced");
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
    contender frugal(timed, yoke::least_energy, known.tuned);
    const cost own = cost_of_call(frugal);
    std::vector<std::pair<const char*, cost>> forced;
    for (const auto& [name, policy] : forced_policies()) {
      contender who(timed, policy, known.tuned);
      who.resume();
      who.calls(4);
      const double seconds = who.steady(2e-3, 1);
      who.suspend();
      // No route draws a quarter of another's power, since idle devices count.
      if (seconds < 4 * own.seconds) forced.emplace_back(name, cost_of_call(who));
    }
    if (forced.empty()) continue;
    const auto [name, best] =
        std::ranges::min(forced, {}, [](const auto& each) { return each.second.joules; });
    const auto [quick_name, quick] =
        std::ranges::min(forced, {}, [](const auto& each) { return each.second.seconds; });
    fmt::print("{:<16}{:<8}{:>9}{:>7}{:>10.3f}{:>8.2f} {:<10}{:>8.2f} {}\n", timed.what.name,
               timed.at == home::host ? "host" : "vectors", timed.size, name, best.joules * 1e3,
               own.joules / best.joules, frugal.route_name(), quick.joules / best.joules, quick_name);
    logs += std::log(own.joules / best.joules);
    ++count;
  }
  fmt::print("least_energy: {:.3f} in geometric mean\n", std::exp(logs / count));
}

}  // namespace yoke::detail::placement
