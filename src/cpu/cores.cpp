// A run goes to Yoke's pool, which starts several times faster than OpenMP's team. But OpenMP's threads spin
// for milliseconds after each region, so in a program that keeps using them, runs go to those.
#include "cpu/cores.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "system/host.hpp"

namespace yoke::detail {
namespace {

/// Tells when the pool's helpers keep losing their cores to other threads of this process.
class crowding {
 public:
  explicit crowding(const pool& own) : own_(own) {}

  /// Whether the run that starts now should go to OpenMP.
  bool lends() {
    const double now = seconds_on(CLOCK_MONOTONIC_COARSE);
    if (now < lent_until_) return true;
    if (now < next_look_) return false;
    next_look_ = now + window;
    const tally before = std::exchange(latest_, tally_at(now));
    if (std::exchange(was_lent_, false)) return false;
    const double displaced = latest_.helpers.displaced - before.helpers.displaced;
    const double running = latest_.helpers.running - before.helpers.running;
    const double cores_of_others = (latest_.others - before.others) / (now - before.time);
    if (displaced <= running / 2 || cores_of_others < (usable_cores() - 1) / 3.0) {
      loan_ = shortest_loan;
      return false;
    }
    // While runs keep OpenMP's threads spinning, nothing shows whether the program still uses them. So a loan
    // ends, and the next window starts once they have had time to stop.
    lent_until_ = now + std::exchange(loan_, std::min(4 * loan_, longest_loan));
    next_look_ = lent_until_ + window;
    was_lent_ = true;
    return true;
  }

 private:
  static constexpr double window = 30e-3;
  static constexpr double shortest_loan = 0.5;
  static constexpr double longest_loan = 32;

  struct tally {
    double time;
    pool::usage helpers;
    double others;  ///< The CPU time of the threads that are not Yoke's.
  };

  [[nodiscard]] tally tally_at(double now) const {
    const pool::usage helpers = own_.used();
    return {now, helpers,
            seconds_on(CLOCK_PROCESS_CPUTIME_ID) - helpers.running - seconds_on(CLOCK_THREAD_CPUTIME_ID)};
  }

  const pool& own_;
  tally latest_ = tally_at(seconds_on(CLOCK_MONOTONIC_COARSE));
  double next_look_ = latest_.time + window;
  double loan_ = shortest_loan;
  double lent_until_ = 0;
  bool was_lent_ = false;
};

struct process_threads {
  pool own;
  crowding crowd{own};
  /// The user has told OpenMP where its threads go, how they wait or what stack they need.
  bool configured = omp_get_proc_bind() != omp_proc_bind_false || std::getenv("OMP_STACKSIZE") != nullptr ||
                    std::getenv("OMP_WAIT_POLICY") != nullptr;
};

std::atomic<bool> cores_taken{false};
process_threads* threads = nullptr;  // Belongs to whoever has the cores.

thread_local bool in_run = false;
thread_local bool led_openmp = false;

/// No threads survive a fork. libgomp's child would wait for them for ever, so they are let go before.
void prepare_for_forks() {
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] {
        if (led_openmp && omp_in_parallel() == 0) omp_pause_resource_all(omp_pause_soft);
      },
      nullptr,
      [] {
        threads = nullptr;
        cores_taken = false;
      });
}

void run_on_openmp(const shares& work) {
  led_openmp = true;
  // ThreadSanitizer cannot see libgomp's own ordering, so the work goes there and back through this.
  static std::atomic<const shares*> posted;
  posted.store(&work, std::memory_order_release);
  // Always the whole team: libgomp ends the threads that a smaller one leaves out.
#pragma omp parallel num_threads(std::max(work.count, usable_cores()))
  {
    const shares& own = *posted.load(std::memory_order_acquire);
    for (int k = omp_get_thread_num(); k < own.count; k += omp_get_num_threads()) own.call(own.context, k);
#ifdef __SANITIZE_THREAD__
    posted.exchange(&own, std::memory_order_release);
#endif
  }
  static_cast<void>(posted.load(std::memory_order_acquire));
}

/// While it lasts, calls from this thread, and libraries built on OpenMP, keep to this thread.
class inside_run {
 public:
  inside_run() { omp_set_num_threads(1); }
  inside_run(const inside_run&) = delete;
  inside_run& operator=(const inside_run&) = delete;
  ~inside_run() {
    omp_set_num_threads(openmp_threads_);
    in_run = was_inside_;
  }

 private:
  bool was_inside_ = std::exchange(in_run, true);
  int openmp_threads_ = omp_get_max_threads();
};

}  // namespace

bool in_parallel_region() { return in_run || pool::is_helper() || omp_in_parallel() != 0; }

bool take_cores() {
  prepare_for_forks();
  return !cores_taken.exchange(true, std::memory_order_acquire);
}

void run_and_return_cores(const shares& work) {
  struct returner {
    ~returner() { cores_taken.store(false, std::memory_order_release); }
  } const at_end;
  if (threads == nullptr) threads = new process_threads;
  if (threads->configured || threads->crowd.lends()) return run_on_openmp(work);
  const inside_run inside;
  threads->own.run(work);
}

void run_without_cores(const shares& work) {
  const auto run_share = [&](int k) {
    const inside_run inside;
    work.call(work.context, k);
  };
  std::vector<std::jthread> others;
  int started = 1;
  try {
    for (; started < work.count; ++started) others.emplace_back(run_share, started);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the caller does the rest
  }
  run_share(0);
  for (int k = started; k < work.count; ++k) run_share(k);
}

}  // namespace yoke::detail
