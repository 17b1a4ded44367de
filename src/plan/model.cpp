#include "plan/model.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace yoke::detail {
namespace {

double trivial_time(const machine_constants& machine, const workload& call) {
  return call.bytes * call.work / machine.core_rate;
}

/// The GPU's time for each second of one core's. Few indices leave most of it idle.
double gpu_pace(const machine_constants& machine, const workload& call) {
  return 1 / machine.gpu_cores + machine.gpu_slowdown / call.size;
}

double gpu_call_time(const machine_constants& machine, double kernels, const crossing& traffic,
                     const link_speed& link) {
  const double wait = traffic.waits ? link.round_trip : 0;
  if (!traffic.staged()) return wait + (traffic.waits ? kernels : std::max(kernels, machine.launch));
  // The first and last pieces overlap with nothing, and few threads copy them.
  constexpr double ramp_bytes = 2e6;
  constexpr double ramp_rate = 25e9;
  const double bytes = traffic.up + traffic.down;
  const double up = traffic.up / link.up;
  const double down = traffic.down / link.down;
  const double in_turn = traffic.in_turn / bytes;
  const double ways = traffic.up != 0 && traffic.down != 0 ? 2 : 1;
  return wait + ways * machine.copy_latency + std::min(bytes, ramp_bytes) / ramp_rate +
         bytes / machine.copy_rate + in_turn * (up + down + kernels + ways * link.round_trip) +
         (1 - in_turn) * std::hypot(std::max(up, down), kernels);
}

}  // namespace

machine_constants machine_constants::priors(int threads) {
  return {.core_rate = 30e9,
          .fork = 0.4e-6 + 0.07e-6 * threads,
          .speedup = static_cast<double>(threads),
          .memory_rate = 60e9 * threads,
          .launch = 3e-6,
          .gpu_rate = 3e12,
          .gpu_cores = 2000,
          .gpu_slowdown = 32,
          .copy_latency = 6e-6,
          .copy_rate = std::min(12e9 * threads, 120e9)};
}

double formula(const machine_constants& machine, route how, const workload& call, double core,
               const crossing& traffic, const link_speed& link) {
  if (how == route::alone) return core;
  if (how == route::together || how == route::streaming)
    return machine.fork + core / machine.speedup + call.bytes / machine.memory_rate;
  return gpu_call_time(machine, call.bytes / machine.gpu_rate + core * gpu_pace(machine, call), traffic,
                       link);
}

cost_model::cost_model(const calibration& measured) : constants_(measured.constants) {
  for (const curve& kernel : measured.curves) {
    for (const sample& at : kernel.samples) {
      const workload call = kernel.workload_at(at);
      const double team = at.seconds[route::together];
      point& made = points_.emplace_back(std::hash<std::string_view>()(call.algorithm), kernel.waits);
      made.from_core = view_of(measured, kernel, at, at.core);
      made.from_team =
          view_of(measured, kernel, at, team == 0 ? at.core : core_time(call, {route::together, team}));
      made.from_nothing = view_of(measured, kernel, at, trivial_time(constants_, call));
      made.from_nothing.error[route::alone] =
          kernel.trivial ? static_cast<float>(std::log(at.core / trivial_time(constants_, call)))
                         : std::numeric_limits<float>::quiet_NaN();
    }
  }
}

cost_model::position cost_model::position_of(const workload& call, double core) {
  const auto scaled = [](double value, double weight) {
    return static_cast<float>(weight * std::log(value));
  };
  return {scaled(call.bytes, 2), scaled(core / call.bytes, 1.5), scaled(call.bytes / call.size, 1),
          scaled(call.work, 2)};
}

cost_model::view cost_model::view_of(const calibration& measured, const curve& kernel, const sample& at,
                                     double core) const {
  const workload call = kernel.workload_at(at);
  view made{position_of(call, core)};
  made.error.fill(std::numeric_limits<float>::quiet_NaN());
  for (const route how : {route::alone, route::together, route::streaming, route::gpu, route::gpu_staged}) {
    if (at.seconds[how] == 0) continue;
    const double expected = formula(constants_, how, call, core, kernel.crossing_at(at, how), measured.link);
    made.error[how] = static_cast<float>(std::log(at.seconds[how] / expected));
  }
  return made;
}

double cost_model::correction(view point::* seen, route how, const workload& call, double core,
                              bool waits) const {
  if (points_.empty()) return 1;
  constexpr float other_algorithm = 8;
  constexpr float other_waiting = 16;
  constexpr float nearest = 0.2F;  // So that no one sample, with its noise, decides.
  const position here = position_of(call, core);
  const std::size_t algorithm = std::hash<std::string_view>()(call.algorithm);
  float weights = 1e-7F;  // Far from every sample, the formula stands.
  float errors = 0;
  for (const point& each : points_) {
    const view& from = each.*seen;
    if (std::isnan(from.error[how])) continue;
    float distance = nearest + (each.algorithm == algorithm ? 0 : other_algorithm) +
                     (how != route::gpu || each.waits == waits ? 0 : other_waiting);
    for (std::size_t k = 0; k < here.size(); ++k)
      distance += (here[k] - from.where[k]) * (here[k] - from.where[k]);
    const float weight = 1 / (distance * distance * distance);
    weights += weight;
    errors += weight * from.error[how];
  }
  return std::exp(errors / weights);
}

double cost_model::least_core_time(const workload& call) const {
  const double guess = trivial_time(constants_, call);
  return guess * correction(&point::from_nothing, route::alone, call, guess, false);
}

double cost_model::core_time(const workload& call, const evidence& known) const {
  if (known.on == route::alone) return known.seconds;
  if (known.on == route::gpu) {
    // Some algorithms suit a GPU far less than the formula's do.
    constexpr double doubt = 4;
    const double computing = known.seconds - 2 * constants_.launch - call.bytes / constants_.gpu_rate;
    return std::max(computing / gpu_pace(constants_, call) / doubt, trivial_time(constants_, call));
  }
  const double computing = known.seconds - constants_.fork - call.bytes / constants_.memory_rate;
  return std::max(computing, known.seconds / 4) * constants_.speedup;
}

double cost_model::predict(route how, const workload& call, const evidence& known, const crossing& traffic,
                           const link_speed& link) const {
  const double core = core_time(call, known);
  const bool from_team = known.on == route::together || known.on == route::streaming;
  return formula(constants_, how, call, core, traffic, link) *
         correction(from_team ? &point::from_team : &point::from_core, how, call, core, traffic.waits);
}

double cost_model::around_kernels(double kernels, const crossing& traffic, const link_speed& link) const {
  return gpu_call_time(constants_, kernels, traffic, link);
}

double cost_model::move_time(double bytes, bool up, const link_speed& link) const {
  if (bytes == 0) return 0;
  return link.round_trip + constants_.copy_latency + bytes / (up ? link.up : link.down) +
         bytes / constants_.copy_rate;
}

}  // namespace yoke::detail
