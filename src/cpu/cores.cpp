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
  /// Whether a run that starts at `now` should go to OpenMP.
  [[nodiscard]] bool lends(double now) const { return now < lent_until_; }

  /// Notes a run on the pool, whose caller spent `covering` seconds on absent helpers' shares.
  void note(double now, double covering, const pool& own) {
    constexpr double window = 50e-3;
    covering_ += covering;
    if (now - since_ < window) return;
    const double others =
        seconds_on(CLOCK_PROCESS_CPUTIME_ID) - own.cpu_seconds() - seconds_on(CLOCK_THREAD_CPUTIME_ID);
    const double passed = now - since_;
    const bool crowded = covering_ > passed / 10 && others - others_ > passed * (usable_cores() - 1) * 2 / 3;
    // While runs keep OpenMP's threads spinning, nothing shows whether the program still uses them. So a loan
    // ends, and the window after it is measured afresh.
    if (!std::exchange(afresh_, false)) {
      loan_ = crowded ? std::clamp(2 * loan_, shortest_loan, longest_loan) : 0;
      lent_until_ = now + loan_;
      afresh_ = crowded;
    }
    since_ = now;
    others_ = others;
    covering_ = 0;
  }

 private:
  static constexpr double shortest_loan = 0.5;
  static constexpr double longest_loan = 8;

  double since_ = 0;
  double others_ = 0;  ///< The CPU time of threads that are not Yoke's, at `since_`.
  double covering_ = 0;
  bool afresh_ = true;
  double loan_ = 0;
  double lent_until_ = 0;
};

struct process_threads {
  pool own;
  crowding crowd;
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
  // Always the whole team: libgomp ends the threads that a smaller one leaves out.
#pragma omp parallel num_threads(std::max(work.count, usable_cores()))
  for (int k = omp_get_thread_num(); k < work.count; k += omp_get_num_threads()) work.call(work.context, k);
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
  const double now = seconds_on(CLOCK_MONOTONIC_COARSE);
  if (threads->configured || threads->crowd.lends(now)) return run_on_openmp(work);
  const inside_run inside;
  threads->crowd.note(now, threads->own.run(work), threads->own);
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
