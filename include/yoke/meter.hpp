// The time and energy that a region of code takes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace yoke {

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"  // g++ takes energy_domain::gpu to hide the policy.
/// What a sensor measures.
enum class energy_domain {
  package,   ///< A CPU socket, or a supply rail of one.
  dram,      ///< A socket's main memory.
  gpu,       ///< A whole GPU with its memory.
  platform,  ///< A board or machine, with the others inside it.
  other,     ///< A part of one of those, such as a package's cores, or a rail that Yoke does not know.
};
#pragma GCC diagnostic pop

struct power_sample {
  double seconds = 0;  ///< Since the meter started.
  double watts = 0;
};

/// One sensor's account of a region. A sensor sees its whole device, whichever process uses it.
struct energy_reading {
  std::string id;  ///< "package0", "dram0", "gpu0" (CUDA's numbering), ...; "cpu" or "gpu" if there is none.
  std::string name;  ///< The maker's or the kernel's name for it.
  std::string
      source;  ///< "powercap", "perf", "hwmon", "nvml energy" or "nvml power"; empty if there is none.
  energy_domain domain = energy_domain::other;
  bool in_total = false;  ///< Those that have this set do not overlap.

  std::optional<double> joules;  ///< Empty if the sensor is absent or unreadable.
  std::optional<double> watts;   ///< The mean over the region.
  double uncertainty = 0;        ///< Joules either way, from how seldom the sensor changes.
  std::string problem;           ///< Why `joules` is empty, and what to do.
  std::string note;              ///< What else `joules` includes, such as other processes on this GPU.
  std::vector<power_sample> trace;
};

struct measurement {
  double seconds = 0;
  std::vector<energy_reading> sensors;  ///< The same ones, in the same order, throughout a process.

  /// The sum of the sensors that are `in_total` and have a reading; empty if none has.
  std::optional<double> joules() const;

  /// The same, for one domain.
  std::optional<double> joules(energy_domain domain) const;

  /// The sensor of that id, or null.
  const energy_reading* find(std::string_view id) const;

  /// This, less `idle`'s watts for as long. Noise can make a result negative.
  measurement above(const measurement& idle) const;
};

struct meter_options {
  bool trace = false;  ///< Keep each sensor's power, ten times a second.
  /// Start and stop just after a GPU's counter moves. That makes watts exact, and delays each end by up to
  /// 0.1 s, outside the region.
  bool align = false;
};

/// Measures from its construction on. Meters may nest or overlap, on any threads, and never start CUDA.
/// Starting and reading one first wait for queued calls, as `yoke::wait` does.
class meter {
 public:
  explicit meter(meter_options options = {});
  meter(meter&&) noexcept;
  meter& operator=(meter&&) noexcept;
  ~meter();

  /// The region so far; the meter runs on. If that is shorter than a counter's step, waits for the step to
  /// end and gives the region its share.
  measurement read();

  /// Ends the region. From then on, this and `read` give the same result.
  measurement stop();

  /// What the machine draws while this thread sleeps for about `seconds`. Returns at once if no sensor works.
  static measurement idle(double seconds = 0.3);

  /// Calls `region` until `seconds` have passed, and gives the mean of one call.
  static measurement repeat(const std::function<void()>& region, double seconds = 1);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace yoke
