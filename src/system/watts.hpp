// What the devices draw, as the user states it or `yoke tune` measures it.
#pragma once

#include <array>
#include <optional>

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

}  // namespace yoke::detail
