// Chooses among the interfaces, so that nothing is counted twice.
#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <map>

#include "meter/sensor.hpp"
#include "system/environment.hpp"
#include "yoke/error.hpp"

namespace yoke::detail {
namespace {

bool has(const std::vector<sensor>& sensors, energy_domain domain) {
  return std::ranges::any_of(sensors, [&](const sensor& each) { return each.about.domain == domain; });
}

bool reads_package(const std::vector<sensor>& sensors) {
  return std::ranges::any_of(sensors, [](const sensor& each) {
    return each.about.domain == energy_domain::package && each.works();
  });
}

bool reads_whole_board(const std::vector<sensor>& sensors) {
  return std::ranges::any_of(sensors, [](const sensor& each) {
    return each.about.domain == energy_domain::platform && each.about.in_total && each.works();
  });
}

std::vector<sensor> rapl_sensors(const std::filesystem::path& sys) {
  std::vector<sensor> zones = powercap_sensors(sys);
  if (reads_package(zones)) return zones;
  std::vector<sensor> events = perf_sensors(sys);
  return reads_package(events) || zones.empty() ? events : zones;
}

}  // namespace

void sensor::try_out() {
  try {
    (counter ? counter : power)();
  } catch (const error& failure) {
    about.problem = failure.what();
  }
}

sensor absent_sensor(std::string id, energy_domain domain, std::string problem) {
  sensor absent;
  absent.about.id = std::move(id);
  absent.about.domain = domain;
  absent.about.problem = std::move(problem);
  return absent;
}

std::vector<sensor> host_sensors(const std::filesystem::path& sys) {
  std::vector<sensor> found = rapl_sensors(sys);
  std::vector<sensor> monitors = hwmon_sensors(sys);
  const auto is_package = [](const sensor& each) { return each.about.domain == energy_domain::package; };
  if (reads_package(found)) {
    std::erase_if(monitors, is_package);
  } else if (reads_package(monitors)) {
    std::erase_if(found, is_package);
  }
  std::ranges::move(monitors, std::back_inserter(found));

  const bool whole_board = reads_whole_board(found);
  std::map<std::string, int> numbers;
  for (sensor& each : found) {
    each.about.id += std::to_string(numbers[each.about.id]++);
    if (whole_board && each.about.domain != energy_domain::platform) each.about.in_total = false;
  }
  if (whole_board) return found;

  const bool has_package = has(found, energy_domain::package);
  if (!has_package) {
    found.push_back(
        absent_sensor("cpu", energy_domain::package,
                      "the kernel offers no RAPL or hwmon sensor for the CPU. Virtual machines hide "
                      "them; elsewhere, modprobe intel_rapl_msr (for AMD too), and in a container "
                      "mount the host's /sys and name it in YOKE_SYSFS"));
  }
  if (!has(found, energy_domain::dram)) {
    found.push_back(absent_sensor("dram", energy_domain::dram,
                                  has_package
                                      ? "this CPU has no sensor for its memory alone; use a wall meter"
                                      : "its sensor comes with the CPU's"));
  }
  return found;
}

const std::vector<sensor>& machine_sensors() {
  static const std::vector<sensor>& all = *[] {
    const std::string_view sys = process_environment("YOKE_SYSFS");
    auto found = std::make_unique<std::vector<sensor>>(host_sensors(sys.empty() ? "/sys" : sys));
    // A Jetson's rails hold its GPU already.
    const bool on_board = reads_whole_board(*found) || has(*found, energy_domain::gpu);
    for (sensor& gpu : gpu_sensors("libnvidia-ml.so.1", std::getenv("CUDA_VISIBLE_DEVICES"),
                                   process_environment("CUDA_DEVICE_ORDER"))) {
      if (on_board) gpu.about.in_total = false;
      if (gpu.works() || !on_board) found->push_back(std::move(gpu));
    }
    return found.release();
  }();
  return all;
}

}  // namespace yoke::detail
