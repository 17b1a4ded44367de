// What the devices draw, which turns times into energies.
#pragma once

#include <array>
#include <optional>

#include "plan/model.hpp"

namespace yoke::detail {

/// Watts. The CPU's include its memory's, where that has a sensor. Empty where nothing says.
struct power_draw {
  std::optional<double> cpu_idle;
  std::optional<double> cpu_one;  ///< With one core at work.
  std::optional<double> cpu;      ///< With all.
  std::optional<double> gpu_idle;
  std::optional<double> gpu_copying;  ///< While host data streams through it.
  std::optional<double> gpu;
};

struct power_name {
  const char* name;
  std::optional<double> power_draw::* member;
};
inline constexpr std::array<power_name, 6> power_names{{{"cpu", &power_draw::cpu},
                                                        {"cpu_one", &power_draw::cpu_one},
                                                        {"cpu_idle", &power_draw::cpu_idle},
                                                        {"gpu", &power_draw::gpu},
                                                        {"gpu_copying", &power_draw::gpu_copying},
                                                        {"gpu_idle", &power_draw::gpu_idle}}};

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
