// The power of each route, which turns times into energies.
#pragma once

#include "plan/model.hpp"
#include "system/watts.hpp"

namespace yoke::detail {

/// The whole machine's power on each route, idle devices included.
class machine_power {
 public:
  /// What the user has stated overrules what was measured. The gaps are filled from each device's other
  /// figures.
  machine_power(const power_draw& measured, const power_draw& stated, int cores);

  [[nodiscard]] bool knows_cpu() const { return knows_cpu_; }
  [[nodiscard]] bool knows_gpu() const { return knows_gpu_; }

  /// As a multiple of that of all cores at work. `busy` is the part of the time in which a GPU runs kernels.
  [[nodiscard]] double relative(route how, double busy) const;

 private:
  bool knows_cpu_;
  bool knows_gpu_;
  double cpu_one_;
  double cpu_;
  double gpu_idle_;
  double gpu_copying_;
  double gpu_;
};

}  // namespace yoke::detail
