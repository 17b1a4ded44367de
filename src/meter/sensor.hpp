// The sensors that a machine has, whatever reads them.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "yoke/meter.hpp"

namespace yoke::detail {

/// Its functions are safe from any thread, and throw an `error` that says why they cannot read.
struct sensor {
  energy_reading about;                  ///< With a `problem`, none of the functions is called.
  std::function<double()> counter;       ///< Joules since some moment. May be empty if there is `power`.
  double range = 0;                      ///< The joules at which `counter` starts again; 0 if it never does.
  std::function<double()> power;         ///< Watts now.
  double step = 0.001;                   ///< Seconds between changes of what it reads.
  std::function<std::string()> company;  ///< Who else is using the device now, if anyone. Never throws.

  bool works() const { return about.problem.empty(); }

  /// Reads it once, and keeps any failure as its problem.
  void try_out();
};

/// An entry that says why there is no sensor for a domain.
sensor absent_sensor(std::string id, energy_domain domain, std::string problem);

/// RAPL's domains, from below `sys`. Their ids lack numbers.
std::vector<sensor> powercap_sensors(const std::filesystem::path& sys);
std::vector<sensor> perf_sensors(const std::filesystem::path& sys);

/// Every hwmon channel of energy or power. Their ids lack numbers.
std::vector<sensor> hwmon_sensors(const std::filesystem::path& sys);

/// The sensors that the kernel offers, none twice, and none `in_total` that overlaps another that is.
std::vector<sensor> host_sensors(const std::filesystem::path& sys);

/// The GPUs that CUDA would see under these values of CUDA_VISIBLE_DEVICES (null if it is unset) and
/// CUDA_DEVICE_ORDER, through the NVML at `library`; or one entry that says why there are none.
std::vector<sensor> gpu_sensors(const char* library, const char* visible, std::string_view order);

/// This machine's sensors, found at the first call and never destroyed.
const std::vector<sensor>& machine_sensors();

}  // namespace yoke::detail
