// The profile: what Yoke knows of some machines, and its form as JSON. It holds timings, sizes and the names
// of hardware, and nothing of a program's data or source.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "plan/history.hpp"
#include "plan/model.hpp"
#include "plan/power.hpp"

namespace yoke::detail {

/// One bucket of one call site.
struct remembered_site {
  struct timing {
    lane of;
    double rate = 0;  ///< Seconds for each unit of size.
    record::neglect neglected;
  };

  std::uint64_t site = 0;  ///< A hash that holds until the program is rebuilt.
  int size_class = 0;
  double gpu_gain = 0;
  double eagerness = 1;
  std::vector<timing> timings{};
};

struct machine_profile {
  std::string key;
  double cuda_start = 0;  ///< Seconds, or 0 if it was never timed.
  power_draw watts{};
  std::vector<calibration> tuned{};
  std::vector<remembered_site> sites{};  ///< The most recently used first.
};

struct profile {
  static constexpr int version = 1;
  // What is past these is dropped, the oldest first.
  static constexpr std::size_t most_machines = 8;
  static constexpr std::size_t most_sites = 400;
  static constexpr std::size_t most_timings = 24;
  static constexpr std::size_t most_calibrations = 4;
  static constexpr std::size_t most_samples = 1000;  ///< In one calibration.
  /// More than those limits can fill.
  static constexpr std::size_t most_bytes = std::size_t{16} << 20;

  std::vector<machine_profile> machines;  ///< The most recently used first.

  [[nodiscard]] const machine_profile* find(std::string_view key) const;
  /// Moves that machine to the front, adding it if need be.
  machine_profile& use(std::string_view key);
};

struct parsed_profile {
  enum class state : std::uint8_t {
    whole,
    damaged,  ///< Empty, or a profile that is cut or has wrong values. It may be replaced.
    newer,    ///< From a later release.
    foreign,  ///< Some other file.
  };

  state found = state::damaged;
  profile content{};      ///< Empty unless it is `whole`.
  std::string problem{};  ///< Why it is not.
};

parsed_profile parse_profile(std::string_view text);
std::string print_profile(const profile& content);

/// `text` as a JSON string.
std::string json_quoted(std::string_view text);

}  // namespace yoke::detail
