// The planner: from sizes, costs of moving data and the timings seen so far, where a call should run. It
// knows no algorithm and no CUDA. All times are in seconds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "yoke/detail/job.hpp"

namespace yoke::detail {

/// The ways to run a call. Each is timed by itself.
enum class route : std::uint8_t {
  alone,       ///< On the calling thread.
  together,    ///< On all threads.
  streaming,   ///< On all threads, with stores that bypass the cache.
  gpu,         ///< Its kernels' time, on resident data.
  gpu_staged,  ///< The whole call's time, with host data.
};

/// What a call asks for.
struct demand {
  std::size_t size = 0;
  double bytes = 0;  ///< Read and written.
  double work = 1;   ///< As `shape::work`.
  int threads = 1;   ///< That this call may use,
  int cores = 1;     ///< and that others might.
  bool may_stream = false;
};

/// A device that could run it.
struct offer {
  int place = 0;
  bool is_gpu = false;
  double each_time =
      0;  ///< What every such call pays besides its kernels: launching, waiting, copying back and forth.
  bool staged = false;  ///< Host data is part of that.
  double once = 0;      ///< What only this call would pay: starting the device, moving vectors to it.

  // Set by `choose`.
  route best = route::alone;
  double steady = 0;  ///< The time of a call once `once` is paid.
};

struct choice {
  const offer* taken = nullptr;
  route how = route::alone;
  double core_time = 0;       ///< The expected time on one core,
  bool core_known = false;    ///< from timings rather than a guess.
  bool wants_timing = false;  ///< Worth timing even where that costs something.
};

/// Picks among `offers`, of which there is at least one.
choice choose(site& where, const demand& given, std::span<offer> offers);

/// Notes what a call of `size` took.
void learn(site& where, std::size_t size, route how, double seconds);

/// Lets calls like this one skip the planner, if they are short and the CPU route `taken` is known to be
/// best.
void allow_shortcut(site& where, std::size_t size, route taken);

}  // namespace yoke::detail
