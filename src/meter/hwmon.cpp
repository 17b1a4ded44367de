// The kernel's hardware monitors: Grace, Jetson and other Arm boards, and servers' power meters.
#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "meter/sensor.hpp"
#include "meter/sysfs.hpp"
#include "system/text.hpp"

namespace yoke::detail {
namespace {

namespace fs = std::filesystem;

struct known_rail {
  const char* name;  ///< A pattern for "chip: label".
  const char* id;    ///< Null leaves the channel out.
  energy_domain domain = energy_domain::other;
  bool in_total = false;
};

// hwmon does not say which rails feed which, so only rails known to be apart are added up.
constexpr auto known_rails = std::to_array<known_rail>({
    // Grace's socket holds its CPU and SysIO rails and its memory. The module holds the GPU too.
    {"power_meter: Grace Power Socket *", "package", energy_domain::package, true},
    {"power_meter: Module Power Socket *", "module", energy_domain::platform},
    {"power_meter: * Socket *", "rail"},
    {"power_meter: *", "platform", energy_domain::platform},
    // Jetson Nano, TX2 and NX measure the module's input, which feeds their other rails.
    {"ina3221: VDD_IN", "board", energy_domain::platform, true},
    {"ina3221: POM_5V_IN", "board", energy_domain::platform, true},
    // Jetson AGX Orin
    {"ina3221: VDD_CPU_CV", "package", energy_domain::package, true},
    {"ina3221: VDD_GPU_SOC", "soc", energy_domain::gpu, true},
    {"ina3221: VIN_SYS_5V0", "rail", energy_domain::other, true},
    {"ina3221: VDDQ_VDD2_1V8AO", "dram", energy_domain::dram},  // Fed by the one above.
    // Jetson AGX Xavier
    {"ina3221: CPU", "package", energy_domain::package, true},
    {"ina3221: GPU", "soc", energy_domain::gpu, true},
    {"ina3221: VDDRQ", "dram", energy_domain::dram, true},
    {"ina3221: SOC", "rail", energy_domain::other, true},
    {"ina3221: CV", "rail", energy_domain::other, true},
    {"ina3221: SYS5V", "rail", energy_domain::other, true},
    {"ina3221: NC", nullptr},
    // Ampere Altra
    {"apm_xgene: CPU power", "package", energy_domain::package, true},
    {"apm_xgene: IO power", "rail", energy_domain::other, true},
    {"amd_energy: Esocket*", "package", energy_domain::package, true},
    {"amd_energy: Ecore*", nullptr},
    // A battery's power is its charging as often as the machine's draw.
    {"BAT*", nullptr},
    {"*", "rail"},
});

/// "power1" of "power1_input".
std::string channel_of(const fs::path& file) {
  const std::string name = file.filename();
  return name.substr(0, name.find('_'));
}

class chip {
 public:
  chip(fs::path folder, std::string name, std::vector<sensor>& found)
      : folder_(std::move(folder)), name_(std::move(name)), found_(&found) {}

  /// Of the channels with one label, takes energy before power, and power before volts times amps.
  void add_channels() {
    for (const fs::path& file : entries(folder_, "energy*_input")) {
      if (sensor* added = add(channel_of(file))) added->counter = number_in(file, 1e-6);
    }
    for (const char* pattern : {"power*_average", "power*_input"}) {
      for (const fs::path& file : entries(folder_, pattern)) {
        if (sensor* added = add(channel_of(file))) added->power = number_in(file, 1e-6);
      }
    }
    // Only this driver is known to give a rail's volts and amps the same number.
    if (name_ != "ina3221") return;
    for (const fs::path& file : entries(folder_, "curr[123]_input")) {
      const std::string channel = "in" + channel_of(file).substr(std::strlen("curr"));
      if (attribute(folder_ / (channel + "_enable")) == "0") continue;
      if (sensor* added = add(channel)) {
        added->power = [volts = number_in(folder_ / (channel + "_input"), 1e-3),
                        amps = number_in(file, 1e-3)] { return volts() * amps(); };
      }
    }
  }

 private:
  sensor* add(const std::string& channel) {
    std::string label = attribute(folder_ / (channel + "_label"));
    if (label.empty()) label = attribute(folder_ / (channel + "_oem_info"));
    if (label.empty()) label = channel;
    if (!labels_.insert(label).second) return nullptr;

    const std::string name = name_ + ": " + label;
    const known_rail& rail =
        *std::ranges::find_if(known_rails, [&](const known_rail& each) { return matches(each.name, name); });
    if (rail.id == nullptr) return nullptr;
    sensor& added = found_->emplace_back();
    added.about.id = rail.id;
    added.about.name = name;
    added.about.source = "hwmon";
    added.about.domain = rail.domain;
    added.about.in_total = rail.in_total;
    auto milliseconds = parse_number<int>(attribute(folder_ / (channel + "_average_interval")));
    if (!milliseconds) milliseconds = parse_number<int>(attribute(folder_ / "update_interval"));
    // A power that says nothing of its pace is known no better than it is polled.
    added.step = 1e-3 * std::max(1, milliseconds.value_or(channel.starts_with("energy") ? 1 : 50));
    return &added;
  }

  fs::path folder_;
  std::string name_;
  std::vector<sensor>* found_;
  std::set<std::string> labels_;
};

}  // namespace

std::vector<sensor> hwmon_sensors(const fs::path& sys) {
  std::vector<sensor> found;
  for (const fs::path& monitor : entries(sys / "class/hwmon", "hwmon*")) {
    // Older drivers, such as ACPI's power meter, keep their files with the device.
    for (const fs::path& folder : {monitor, monitor / "device"}) {
      std::string name = attribute(monitor / "name");
      if (name.empty()) name = attribute(folder / "name");
      chip(folder, name, found).add_channels();
    }
  }
  for (sensor& each : found) each.try_out();
  // Monitors are numbered as they were probed; by name, socket 0 comes first.
  std::ranges::stable_sort(found, [](const sensor& a, const sensor& b) {
    return strverscmp(a.about.name.c_str(), b.about.name.c_str()) < 0;
  });
  return found;
}

}  // namespace yoke::detail
