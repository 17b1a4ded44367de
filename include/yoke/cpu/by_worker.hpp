// The CPU's for_each_worker.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "yoke/cpu/by_index.hpp"

// Clang needs each step to `f` marked. Behind a marked one, g++ 12 leaves a large `f` out of the vector
// version.
#ifdef __clang__
#define YOKE_DETAIL_WORKER_STEP YOKE_DETAIL_FLAT
#else
#define YOKE_DETAIL_WORKER_STEP
#endif

namespace yoke::detail::on_cpu {

/// A thread's way to the indices. It claims them from the others a run at a time.
class index_queue {
 public:
  /// Two vectors of floats at their widest, so that one hides the other's latency.
  static constexpr std::size_t lanes = 32;

  index_queue(std::atomic<std::size_t>& claimed, std::size_t end, std::size_t run)
      : claimed_(&claimed), end_(end), run_(run) {}

  YOKE_DETAIL_FLAT bool pop(std::size_t& index) {
    if (next_ >= stop_) {
      if (next_ >= end_) return false;
      next_ = claimed_->fetch_add(run_, std::memory_order_relaxed);
      stop_ = std::min(end_, next_ + run_);
      if (next_ >= end_) return false;
    }
    index = next_++;
    return true;
  }

  static bool any(bool condition) { return condition; }

  template <class F>
  YOKE_DETAIL_FLAT static void each_lane(const F& f) {
    detail::vector_loop(0, lanes, f);
  }

 private:
  std::atomic<std::size_t>* claimed_;
  std::size_t end_;
  std::size_t run_;
  std::size_t next_ = 0;
  std::size_t stop_ = 0;
};

/// `f(queue, accessors...)` on each thread.
struct by_worker {
  template <class Crew, class F, class... Array>
  static void run(Crew crew, std::size_t n, const F& f, const Array&... arrays) {
    constexpr std::size_t longest_run = 1024;
    constexpr std::size_t runs_for_each = 256;
    if (n == 0) return;
    // A caller that started alone would not come back until it had taken every index.
    crew->probe = false;
    const auto threads = static_cast<std::size_t>(crew->threads);
    std::atomic<std::size_t> claimed{crew->first()};
    const index_queue queue(claimed, crew->first() + n,
                            std::clamp<std::size_t>(n / (threads * runs_for_each), 1, longest_run));
    const auto share = [&](const shared_array<Array>&... shared) {
      crew->run(threads, team::order::any, [&](std::size_t /*piece*/, int worker) {
        if (crew->checks) return checked_work(f, queue, watched<Array>{shared.open(worker), arrays.size}...);
        work(f, queue, shared.open(worker)...);
      });
      (shared.finish(), ...);
    };
    // An index is much work here, so a copy pays even if it is longer than the call.
    constexpr std::size_t updates_for_each = 64;
    share(shared_array<Array>(arrays, crew.workers, n * updates_for_each, false)...);
  }

 private:
  template <class F, class... Open>
  static void work(const F& f, const index_queue& queue, const Open&... open) {
    detail::on_widest_vectors([=]() YOKE_DETAIL_WORKER_STEP {
      [&](Open... own) YOKE_DETAIL_WORKER_STEP {
        f(queue, own.at(0)...);
        (own.close(), ...);
      }(open...);
    });
  }

  template <class Array>
  struct watched {
    decltype(std::declval<shared_array<Array>>().open(0)) open;
    std::size_t size;
    watch allowed{0, size, 0, size};
  };

  template <class F, class... Watched>
  __attribute__((cold)) static void checked_work(const F& f, const index_queue& queue, Watched... arrays) {
    f(queue, arrays.open.at(0, &arrays.allowed)...);
    (arrays.open.close(), ...);
  }
};

}  // namespace yoke::detail::on_cpu
