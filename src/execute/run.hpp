// Runs a job in one place.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu.hpp"
#include "yoke/cpu/team.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail {

struct outcome {
  std::size_t appended = 0;
  double seconds = 0;  ///< On the CPU, the kernel's. On a GPU, the whole call's.
  double moving = 0;   ///< Spent on putting the operands in place.
  std::uint64_t uploaded = 0;
  std::uint64_t downloaded = 0;
  bool streamed = false;  ///< The data only passed through the GPU, so the call was not queued.
};

/// `done`, with the bytes that this thread has moved since it had moved `before`.
outcome traffic_since(const traffic& before, outcome done = {});

outcome run_on_cpu(const job& work, team& workers);

/// Whether the caller waits for this job on a GPU.
bool waits_for_gpu(const job& work);

/// What the GPU has no room for streams through it, if it can. Throws `gpu_refusal`, with the user's data
/// intact, if the GPU cannot take it.
outcome run_on_gpu(const job& work, int place, bool timed);

}  // namespace yoke::detail
