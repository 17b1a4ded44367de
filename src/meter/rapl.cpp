// Intel's and AMD's energy counters, through either of the kernel's interfaces.
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "meter/sensor.hpp"
#include "meter/sysfs.hpp"
#include "system/text.hpp"
#include "yoke/error.hpp"

namespace yoke::detail {
namespace {

namespace fs = std::filesystem;

struct rapl_domain {
  const char* zone;  ///< A pattern for powercap's name.
  const char* event;
  const char* id;
  energy_domain domain;
};

// The package holds the cores and the uncore, and psys holds all the rest.
constexpr std::array<rapl_domain, 5> rapl_domains{
    {{"package-*", "energy-pkg", "package", energy_domain::package},
     {"core", "energy-cores", "cores", energy_domain::other},
     {"uncore", "energy-gpu", "uncore", energy_domain::other},
     {"dram", "energy-ram", "dram", energy_domain::dram},
     {"psys*", "energy-psys", "psys", energy_domain::platform}}};

sensor rapl_sensor(const rapl_domain& kind, std::string name, const char* source) {
  sensor made;
  made.about.id = kind.id;
  made.about.name = std::move(name);
  made.about.source = source;
  made.about.domain = kind.domain;
  made.about.in_total = kind.domain == energy_domain::package || kind.domain == energy_domain::dram;
  return made;
}

/// The CPUs of a list such as "0,28" or "0-1".
std::vector<int> cpus_in(const std::string& list) {
  constexpr int most = 8192;  // The kernel's own limit.
  std::vector<int> cpus;
  for (const std::string_view entry : fields(list, ",")) {
    const auto first = parse_number<int>(entry.substr(0, entry.find('-')));
    const auto last = parse_number<int>(entry.substr(entry.find('-') + 1));
    if (!first || !last || *last >= most) return {};
    for (int cpu = *first; cpu <= *last; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

class perf_counter {
 public:
  perf_counter(std::uint32_t type, std::uint64_t config, int cpu) {
    perf_event_attr event{};
    event.size = sizeof event;
    event.type = type;
    event.config = config;
    descriptor_ = static_cast<int>(syscall(SYS_perf_event_open, &event, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC));
    failure_ = errno;
  }
  perf_counter(const perf_counter&) = delete;
  perf_counter& operator=(const perf_counter&) = delete;
  ~perf_counter() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  double count() const {
    std::uint64_t value = 0;
    if (descriptor_ >= 0 && read(descriptor_, &value, sizeof value) == sizeof value) {
      return static_cast<double>(value);
    }
    throw error("cannot read RAPL's perf event: " +
                std::generic_category().message(descriptor_ < 0 ? failure_ : errno) +
                "; it needs root, CAP_PERFMON or sysctl kernel.perf_event_paranoid=0");
  }

 private:
  int descriptor_;
  int failure_;
};

}  // namespace

std::vector<sensor> powercap_sensors(const fs::path& sys) {
  std::vector<sensor> found;
  // AMD's zones have this name too. Those of intel-rapl-mmio repeat these.
  for (const fs::path& zone : entries(sys / "class/powercap", "intel-rapl:*")) {
    const std::string name = attribute(zone / "name");
    for (const rapl_domain& kind : rapl_domains) {
      if (!matches(kind.zone, name)) continue;
      sensor& added = found.emplace_back(rapl_sensor(kind, name, "powercap"));
      added.counter = number_in(zone / "energy_uj", 1e-6);
      const auto range = parse_number<std::uint64_t>(attribute(zone / "max_energy_range_uj"));
      added.range = static_cast<double>(range.value_or(0)) * 1e-6;
      added.try_out();
    }
  }
  return found;
}

std::vector<sensor> perf_sensors(const fs::path& sys) {
  const fs::path unit = sys / "bus/event_source/devices/power";
  const auto type = parse_number<std::uint32_t>(attribute(unit / "type"));
  if (!type) return {};
  std::vector<sensor> found;
  // The mask has one CPU of each package. The kernel widens the counters to 64 bits.
  const std::vector<int> cpus = cpus_in(attribute(unit / "cpumask"));
  for (const int cpu : cpus) {
    for (const rapl_domain& kind : rapl_domains) {
      if (kind.domain == energy_domain::platform && cpu != cpus.front()) continue;
      constexpr std::string_view prefix = "event=";
      const fs::path file = unit / "events" / kind.event;
      const std::string event = attribute(file);
      const auto scale = parse_number<double>(attribute(file.string() + ".scale"));
      if (!event.starts_with(prefix) || !scale) continue;
      const auto open =
          std::make_shared<perf_counter>(*type, std::strtoull(&event[prefix.size()], nullptr, 0), cpu);
      sensor& added = found.emplace_back(rapl_sensor(kind, kind.event, "perf"));
      added.counter = [open, joules = *scale] { return open->count() * joules; };
      added.try_out();
    }
  }
  return found;
}

}  // namespace yoke::detail
