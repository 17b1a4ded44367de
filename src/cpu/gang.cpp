#include "cpu/gang.hpp"

#include <omp.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "cpu/threads.hpp"
#include "stopwatch.hpp"

namespace yoke::detail {
namespace {

thread_local gang* leading = nullptr;
thread_local std::size_t own_board = 0;

/// Spins at first, since work comes every few microseconds; but a GPU may also take seconds.
class idler {
 public:
  void reset() { spins_ = 0; }

  void wait() {
    constexpr unsigned spins_before_yielding = 1U << 12;
    constexpr double seconds_before_sleeping = 2e-3;
    if (++spins_ < spins_before_yielding) {
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    } else if (spins_ == spins_before_yielding) {
      idle_ = {};
    } else if (idle_.seconds() < seconds_before_sleeping) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

 private:
  unsigned spins_ = 0;
  stopwatch idle_;
};

}  // namespace

gang::gang(int threads, std::size_t gpus, bool with_cpu)
    : size_(std::max(threads, static_cast<int>(gpus) + int{with_cpu})),
      gpus_(gpus),
      boards_(gpus + std::size_t{with_cpu}) {}

gang* gang::led() { return leading; }

void gang::run(const std::function<void(std::size_t)>& lead) {
  const bool has_cores = take_cores();
  std::atomic<std::size_t> leaders{boards_.size()};
#pragma omp parallel num_threads(has_cores ? size_ : static_cast<int>(boards_.size()))
  {
    const auto present = static_cast<std::size_t>(omp_get_num_threads());
    for (auto k = static_cast<std::size_t>(omp_get_thread_num()); k < boards_.size(); k += present) {
      leading = this;
      own_board = k;
      lead(k);
      leading = nullptr;
      --leaders;
    }
    for (idler idle; leaders != 0;) help(0, boards_.size()) ? idle.reset() : idle.wait();
  }
  if (has_cores) return_cores();
}

void gang::post(std::size_t pieces, const std::function<void(std::size_t, int)>& piece) {
  board& own = boards_[own_board];
  own.piece = &piece;
  own.first = own.posted.load(std::memory_order_relaxed);
  own.posted.store(own.first + pieces, std::memory_order_release);
  // A GPU's leader keeps to its own pieces, since its GPU waits for it.
  const std::size_t begin = own_board < gpus_ ? own_board : 0;
  for (idler idle; own.done.load(std::memory_order_acquire) != own.first + pieces;)
    help(begin, own_board + 1) ? idle.reset() : idle.wait();
}

bool gang::help(std::size_t begin, std::size_t end) {
  for (std::size_t k = begin; k < end; ++k) {
    board& from = boards_[k];
    for (std::size_t next = from.claimed; next < from.posted.load(std::memory_order_acquire);) {
      if (!from.claimed.compare_exchange_weak(next, next + 1)) continue;
      gang* const was_leading = std::exchange(leading, nullptr);
      const stopwatch watch;
      (*from.piece)(next - from.first, omp_get_thread_num());
      if (k < gpus_) copying_.fetch_add(watch.seconds(), std::memory_order_relaxed);
      leading = was_leading;
      from.done.fetch_add(1, std::memory_order_release);
      return true;
    }
  }
  return false;
}

}  // namespace yoke::detail
