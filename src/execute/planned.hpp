// Runs a job where the planner says, and gives the planner its timings.
#pragma once

#include <cstddef>

#include "report/report.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail {

/// Returns the number of elements appended. Fills in `told`, if that is not null.
std::size_t run_planned(const job& work, account* told);

/// The same, on a GPU that needs no choosing. Throws `gpu_refusal` if that cannot take the job.
std::size_t run_unplanned(const job& work, int place, account* told);

/// Takes in the times of the kernels that GPU `place` has finished.
void collect_timings(int place);

/// Notes that the calling thread has waited for its queued calls.
void note_wait();

/// The site of the calling thread's latest planned call, or null.
site* latest_site();

}  // namespace yoke::detail
