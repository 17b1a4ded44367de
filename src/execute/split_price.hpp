// Which devices a split should use, and what to expect of each.
#pragma once

#include <span>
#include <vector>

#include "execute/split.hpp"
#include "execute/split_schedule.hpp"
#include "gpu.hpp"

namespace yoke::detail {

struct split_lane {
  std::size_t device = 0;  ///< Among the shares.
  int place = host_place;
  pace expected;       ///< Beside the other lanes.
  double once = 0;     ///< Seconds for the arrays that it gets or gives whole.
  double staging = 0;  ///< The part of all cores that feeding it takes.
};

struct split_plan {
  std::vector<split_lane> lanes;  ///< The CPU's first, if it has one. A single lane if no split pays.
  double seconds = 0;
};

/// Under `split`, keeps every device until the function has been timed.
split_plan plan_split(const job& work, std::span<const share> devices, int threads);

/// Notes that the host's threads together staged `bytes` in `seconds`.
void note_staging(double bytes, double seconds);

}  // namespace yoke::detail
