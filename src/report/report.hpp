// Showing what calls did: YOKE_EXPLAIN's table, YOKE_TRACE's timeline, and NVTX ranges.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "plan/model.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail {

/// One call, after it has run. Times are in seconds, and 0 where they are not known.
struct account {
  struct part {
    std::string device;  ///< "cpu", "gpu0", ...
    double share = 1;
    double began = 0;  ///< Into the call.
    double seconds = 0;
  };

  origin from{};
  const site* timings = nullptr;
  std::size_t size = 0;
  route how = route::alone;
  bool queued = false;
  double began = 0;    ///< By `report_clock`.
  double seconds = 0;  ///< As the caller saw it.
  double moving = 0;   ///< The part of that which went on moving vectors.
  double predicted = 0;
  std::uint64_t uploaded = 0;
  std::uint64_t downloaded = 0;
  std::vector<part> parts{};
  std::string why{};  ///< Why the other devices were passed over.
};

/// Whether accounts are wanted.
bool reporting();
/// Whether they are, or a profiler is attached: then no call may skip the executor.
bool every_call_shows();

/// Whether any have been given. Unlike those, it never reads the settings.
bool has_reports();

double report_clock();
void report(const account& call);
/// The time that a queued call's kernels took.
void report_kernels(const site* timings, double seconds);
/// Prints the table, and ends the timeline.
void finish_reports() noexcept;

/// An NVTX range, which costs next to nothing without a profiler.
class profiler_range {
 public:
  explicit profiler_range(const origin& from);
  profiler_range(const profiler_range&) = delete;
  profiler_range& operator=(const profiler_range&) = delete;
  ~profiler_range();
};

}  // namespace yoke::detail
