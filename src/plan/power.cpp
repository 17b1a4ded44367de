#include "plan/power.hpp"

#include <algorithm>

namespace yoke::detail {

machine_power::machine_power(const power_draw& measured, const power_draw& stated, int cores) {
  power_draw known = measured;
  for (const power_name& each : power_names) {
    if (stated.*each.member) known.*each.member = stated.*each.member;
  }
  constexpr double usual_idle_part = 0.25;
  knows_cpu_ = known.cpu.value_or(0) > 0;
  knows_gpu_ = known.gpu.value_or(0) > 0;
  cpu_ = known.cpu.value_or(0);
  const double cpu_idle = known.cpu_idle.value_or(usual_idle_part * cpu_);
  cpu_one_ = known.cpu_one.value_or(cpu_idle + (cpu_ - cpu_idle) / cores);
  gpu_ = known.gpu.value_or(0);
  gpu_idle_ = known.gpu_idle.value_or(usual_idle_part * gpu_);
  gpu_copying_ = known.gpu_copying.value_or(gpu_idle_);
}

double machine_power::relative(route how, double busy) const {
  const auto gpu_from = [&](double least) { return least + std::clamp(busy, 0.0, 1.0) * (gpu_ - least); };
  // A thread that feeds a GPU spins while it waits, and all of them copy host data.
  const double cpu = how == route::alone || how == route::gpu ? cpu_one_ : cpu_;
  const double gpu = how == route::gpu                                 ? gpu_from(gpu_idle_)
                     : how == route::gpu_staged || how == route::split ? gpu_from(gpu_copying_)
                                                                       : gpu_idle_;
  return (cpu + gpu) / (cpu_ + gpu_idle_);
}

}  // namespace yoke::detail
