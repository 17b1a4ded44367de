#include "tune/fit.hpp"

#include <algorithm>
#include <cmath>

namespace yoke::tune {
namespace {

using detail::machine_constants;
using detail::route;

/// Absolute errors, since a busy machine gives a few samples that are far out.
double misfit(const machine_constants& tried, const machine_constants& priors,
              const detail::calibration& measured) {
  constexpr double pull_of_priors = 0.2;
  const auto error = [](double seen, double expected) { return std::abs(std::log(seen / expected)); };
  double sum = 0;
  for (const detail::constant_name& each : detail::constant_names)
    sum += pull_of_priors * error(tried.*each.member, priors.*each.member);
  for (const detail::curve& kernel : measured.curves) {
    for (const detail::sample& at : kernel.samples) {
      if (kernel.trivial) sum += error(at.core, at.bytes * kernel.work / tried.core_rate);
      for (const route how : {route::together, route::gpu, route::gpu_staged}) {
        if (at.seconds[how] == 0) continue;
        sum += error(at.seconds[how], detail::formula(tried, how, kernel.workload_at(at), at.core,
                                                      kernel.crossing_at(at, how), measured.link));
      }
    }
  }
  return sum;
}

}  // namespace

machine_constants fit_constants(const detail::calibration& measured, int threads) {
  const machine_constants priors = machine_constants::priors(threads);
  machine_constants best = priors;
  double least = misfit(best, priors, measured);
  // One constant at a time, in ever smaller steps.
  for (const double factor : {2.0, 2.0, 1.4, 1.4, 1.15, 1.15, 1.05, 1.05}) {
    for (const detail::constant_name& each : detail::constant_names) {
      for (const double step : {factor, 1 / factor}) {
        for (machine_constants tried = best;; best = tried) {
          tried.*each.member *= step;
          const double next = misfit(tried, priors, measured);
          // A team that takes longer to start was waiting for another job's cores.
          if (!(next < least) || tried.fork > 20 * priors.fork) break;
          least = next;
        }
      }
    }
  }
  return best;
}

}  // namespace yoke::tune
