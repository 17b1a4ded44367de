#include "tune/timing.hpp"

#include <algorithm>
#include <vector>
#include <yoke/meter.hpp>
#include <yoke/runtime.hpp>

#include "gpu.hpp"
#include "stopwatch.hpp"
#include "system/host.hpp"

namespace yoke::tune {

using detail::route;
using detail::stopwatch;

bench::bench(std::size_t most, std::optional<int> gpu, const detail::link_speed& link)
    : space_(most), gpu_(gpu), link_(link) {
  forced_.gpu = gpu.value_or(0);
}

void bench::grow(std::size_t size) {
  space_.fill_host(size);
  forced_.how = route::gpu_staged;
  if (gpu_) space_.fill_gpu(size);
  size_ = size;
}

void bench::call(const kernel& timed, std::size_t size, route how) {
  forced_.how = how;
  timed.run(*space_.data, size, how == route::gpu);
}

double bench::time(const kernel& timed, std::size_t size, route how) {
  constexpr double shortest_batch = 100e-6;
  constexpr double long_call = 2e-3;
  const bool resident = how == route::gpu;
  const double waiting = link_.round_trip - std::min(link_.round_trip / 2, 5e-6);
  const auto batch = [&](int calls) {
    if (timed.reset != nullptr) {
      forced_.how = resident || how == route::alone ? how : route::together;
      timed.reset(*space_.data, size, resident);
      if (resident) yoke::wait();
    }
    const stopwatch watch;
    for (int k = 0; k < calls; ++k) call(timed, size, how);
    if (!resident || forced_.traffic.waits) return watch.seconds() / calls;
    // A loop of queued calls waits only once.
    yoke::wait();
    return std::max(watch.seconds() - waiting, watch.seconds() / 10) / calls;
  };
  double once = batch(1);
  if (once < long_call || how == route::gpu_staged) once = batch(1);
  const bool queued = resident && !forced_.traffic.waits && timed.reset == nullptr;
  const double length = std::max(shortest_batch, queued ? 2 * link_.round_trip : 0);
  if (queued && length > shortest_batch) once = batch(static_cast<int>(length / once) + 1);
  const int calls = timed.reset != nullptr ? 1 : static_cast<int>(std::min(length / once, 200.0)) + 1;
  std::vector<double> times(once > 10 * long_call ? 1 : 3);
  for (double& each : times) each = batch(calls);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void bench::time_split(const kernel& timed, std::size_t size, detail::sample& made) {
  const double team = made.seconds[route::together];
  forced_.shares = {
      {.place = forced_.gpu, .seconds_alone = made.seconds[route::gpu_staged], .measured = true},
      {.place = detail::host_place, .seconds_alone = team, .measured = true}};
  const double seconds = time(timed, size, route::split);
  const auto on_gpu = static_cast<double>(forced_.shares[0].indices);
  const auto on_cpu = static_cast<double>(forced_.shares[1].indices);
  if (on_gpu == 0 || on_cpu == 0) return;
  made.seconds[route::split] = seconds;
  made.cpu_share = on_cpu / (on_cpu + on_gpu);
}

void bench::sample(const kernel& timed, std::size_t size, bool with_split, detail::curve& so_far) {
  constexpr double first_piece = 500e-6;
  constexpr double shortest_split = 200e-6;
  const bool has_team = detail::usable_cores() > 1;
  const detail::sample* before = so_far.samples.empty() ? nullptr : &so_far.samples.back();
  detail::sample made;
  // Once a team has clearly won, one core is not waited for.
  const bool alone = before == nullptr || !has_team || before->core < first_piece ||
                     before->core < 1.5 * before->seconds[route::together];
  if (alone) made.seconds[route::alone] = time(timed, size, route::alone);
  forced_.core_time = alone ? made.seconds[route::alone] : before->core;
  if (has_team) made.seconds[route::together] = time(timed, size, route::together);
  if (forced_.may_stream) made.seconds[route::streaming] = time(timed, size, route::streaming);
  made.size = forced_.call.size;
  made.bytes = forced_.call.bytes;
  made.core = alone ? made.seconds[route::alone] : before->core * made.size / before->size;
  made.staged = forced_.traffic;
  so_far.algorithm = forced_.call.algorithm;
  so_far.work = forced_.call.work;
  if (gpu_) {
    made.seconds[route::gpu_staged] = time(timed, size, route::gpu_staged);
    if (with_split && has_team && forced_.may_split &&
        std::min(made.seconds[route::together], made.seconds[route::gpu_staged]) > shortest_split) {
      time_split(timed, size, made);
    }
    made.seconds[route::gpu] = time(timed, size, route::gpu);
    so_far.waits = forced_.traffic.waits;
  }
  so_far.samples.push_back(made);
}

namespace {

/// The sum over those sensors that do not overlap.
std::optional<double> watts_of(const measurement& taken, bool gpus) {
  std::optional<double> sum;
  for (const energy_reading& each : taken.sensors) {
    const bool wanted = gpus ? each.domain == energy_domain::gpu
                             : each.domain == energy_domain::package || each.domain == energy_domain::dram;
    if (wanted && each.in_total && each.watts) sum = sum.value_or(0) + *each.watts;
  }
  return sum;
}

std::string first_problem(const measurement& taken, bool gpus) {
  for (const energy_reading& each : taken.sensors) {
    if ((each.domain == energy_domain::gpu) == gpus && !each.problem.empty()) return each.problem;
  }
  return "no sensor measures it alone";
}

}  // namespace

detail::power_draw bench::measure_power(double seconds, bool all_figures, std::vector<std::string>& notes) {
  const kernel& memory_bound = kernels()[0];
  const kernel& compute_bound = kernels()[2];
  const auto under = [&](route how) {
    const std::size_t size =
        how == route::gpu || how == route::gpu_staged ? size_ : std::min<std::size_t>(size_, 1 << 20);
    const auto load = [&](double length) {
      for (const stopwatch watch; watch.seconds() < length;) {
        // Equal times of each kind of work.
        for (const kernel* each : {&memory_bound, &compute_bound}) {
          for (const stopwatch turn; turn.seconds() < 0.01; yoke::wait()) call(*each, size, how);
        }
      }
    };
    load(seconds / 4);
    meter region({.align = true});
    load(seconds);
    return region.stop();
  };
  detail::power_draw found;
  const measurement idle = meter::idle(seconds);
  found.cpu_idle = watts_of(idle, false);
  if (gpu_) found.gpu_idle = watts_of(idle, true);
  if (found.cpu_idle) {
    if (all_figures) found.cpu_one = watts_of(under(route::alone), false);
    found.cpu = watts_of(under(route::together), false);
  } else {
    notes.push_back("The CPU's power was not measured: " + first_problem(idle, false) +
                    ". For least_energy, state it, as in YOKE_WATTS=cpu=150,cpu_idle=40.");
  }
  if (found.gpu_idle) {
    if (all_figures) found.gpu_copying = watts_of(under(route::gpu_staged), true);
    found.gpu = watts_of(under(route::gpu), true);
  } else if (gpu_) {
    notes.push_back("The GPU's power was not measured: " + first_problem(idle, true) +
                    ". For least_energy, state it, as in YOKE_WATTS=gpu=300,gpu_idle=60.");
  }
  return found;
}

}  // namespace yoke::tune
