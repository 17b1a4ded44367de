// Where a job can be cut, and the work that makes it so.
#pragma once

#include "execute/split_schedule.hpp"
#include "yoke/cpu/team.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail {

inline constexpr std::size_t most_buckets = 256;

/// Slices start on whole vectors and whole tiles.
inline std::size_t slice_unit(const job& work) { return std::max(work.size.grain, widest_lanes); }

/// For a sort, first moves the rows on the host into `buckets` of about one size, keeping equal rows in
/// order.
cut_points prepare_cuts(const job& work, std::size_t buckets, int threads);

}  // namespace yoke::detail
