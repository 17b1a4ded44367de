#include "transport/placement.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <future>
#include <yoke/runtime.hpp>

namespace scatter {
namespace {

/// CUDA starts once in a process, whose runs come one after another.
struct start_up {
  std::shared_future<long> gpus;
  double cpu_seconds = 0;

  void begin() {
    if (gpus.valid()) return;
    gpus = std::async(std::launch::async, [] {
      return std::ranges::count_if(yoke::devices(), [](const yoke::device_info& each) {
        return each.kind == yoke::device_kind::gpu && each.problem.empty();
      });
    });
  }

  [[nodiscard]] bool done() const {
    return gpus.valid() && gpus.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
};

/// As a thread's own, it is destroyed, and so waited for, before any of the library's globals.
thread_local start_up cuda;

}  // namespace

placement::placement(const yoke::policy& wanted) : next_(wanted) {
  const bool eager = wanted.where == yoke::policy::kind::split;
  if (!eager && wanted.where != yoke::policy::kind::fastest) return;
  if (std::getenv("YOKE_DEVICES") != nullptr) return;  // Only the library's own policies heed it.
  next_ = yoke::cpu;
  stage_ = stage::timing_cpu;
  if (eager) cuda.begin();
}

void placement::took(std::uint64_t photons, double seconds, double batches_left) {
  constexpr double telling = 0.015;  // Seconds of a batch that is not mostly overhead.
  const double rate = static_cast<double>(photons) / seconds;
  if (stage_ == stage::timing_cpu) {
    constexpr double worth_starting = 0.7, long_sweep = 2, worth_waiting = 3;
    cpu_rate_ = std::max(cpu_rate_, rate);
    cuda.cpu_seconds += seconds;
    const bool trusted = batches_timed_++ != 0 && seconds > telling;
    const double left = trusted ? seconds * batches_left : 0;
    if (left > worth_starting || cuda.cpu_seconds > long_sweep) cuda.begin();
    // With much left, busy cores would delay CUDA's start by more than they got done.
    if (!cuda.done() && left < worth_waiting) return;
    const bool has_gpu = cuda.gpus.get() != 0;
    stage_ = has_gpu ? stage::timing_gpu : stage::settled;
    if (has_gpu) next_ = yoke::policy{yoke::policy::kind::gpu};
    batches_timed_ = 0;
  } else if (stage_ == stage::timing_gpu) {
    constexpr double fills_a_gpu = 0.1, worth_splitting = 0.08;
    // The first batch also moves the scene.
    if (batches_timed_++ == 0 || seconds < fills_a_gpu) return;
    stage_ = stage::settled;
    if (cuda.gpus.get() > 1 || cpu_rate_ > worth_splitting * rate) next_ = yoke::split;
  }
}

bool placement::falls_back() {
  if (stage_ != stage::timing_gpu) return false;
  next_ = yoke::cpu;
  stage_ = stage::settled;
  return true;
}

}  // namespace scatter
