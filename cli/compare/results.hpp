// What a comparison found.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>
#include <yoke/meter.hpp>

#include "compare/plan.hpp"
#include "effort/count.hpp"

namespace yoke::compare {

/// Stands for a figure that was not measured.
inline constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// One timed run.
struct sample {
  double seconds = unknown;  ///< The program's own figure if the plan takes it, as is `joules`.
  double joules = unknown;
  double uncertainty = 0;  ///< Of `joules`.
  double energy_delay = unknown;
  double wall_seconds = unknown;
  double cpu_seconds = unknown;
  double peak_memory = unknown;
};

struct summary {
  double median = unknown;
  double deviation = unknown;  ///< The standard deviation of the runs.
  double least = unknown;
  double most = unknown;
};

enum class verdict : std::uint8_t {
  not_run,
  reference,
  agrees,
  unchecked,
  no_output,
  differs,
  failed,
  timed_out
};

struct variant_result {
  variant planned;
  verdict state = verdict::not_run;
  std::string problem{};
  double largest_error = 0;
  std::string where{};
  std::vector<sample> samples{};  ///< None if it failed or timed out.

  std::optional<effort::tally> lines{};
  std::optional<std::size_t> added_lines{};  ///< To the baseline's, as are those removed.
  std::optional<std::size_t> removed_lines{};

  /// All unknown if any run lacks that figure.
  summary over_runs(double sample::* figure) const;
  bool stopped() const { return state == verdict::failed || state == verdict::timed_out; }
};

struct group_result {
  std::string name;
  std::string note;
  std::size_t baseline = 0;
  std::vector<variant_result> variants{};

  bool own_time() const { return variants.front().planned.time.has_value(); }
  bool own_joules() const { return variants.front().planned.joules.has_value(); }

  /// The baseline's median time over this one's. Unknown if this one's output is wrong.
  double speed_up(const variant_result& of) const;
};

struct results {
  std::string title;
  std::string note;
  std::vector<effort::framework> frameworks{};
  std::vector<group_result> groups{};
  std::vector<energy_reading> sensors{};  ///< From the last run, with any note that an earlier one had.
  std::vector<std::string> remarks{};
  int interrupted_by = 0;  ///< A signal.

  /// No output differs, and every variant that is not optional ran.
  bool passed() const;
};

/// "agrees", "timed out" and so on.
const char* describe(verdict state);

/// Counts the sources, then runs the variants of each group in turn. A variant's failure is a result; a
/// source that cannot be read throws before anything runs.
results run_plan(const plan& planned);

}  // namespace yoke::compare
