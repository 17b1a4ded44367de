#include "execute/startup.hpp"

#include <pthread.h>
#include <algorithm>
#include <atomic>
#include <csignal>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#include "gpu.hpp"
#include "gpu_share.hpp"
#include "stopwatch.hpp"

namespace yoke::detail {
namespace {

constexpr double warm_start = 0.02;

const stopwatch age;
std::atomic<double> regret{0};
std::atomic<bool> warm{false};  ///< The program has started CUDA itself.
std::atomic<bool> begun{false};
std::atomic<double> begun_at{0};
std::mutex starter_lock;
std::thread* starter = nullptr;

void open_default_gpus() {
  // The program's signals are for its own threads.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  const stopwatch watch;
  const bool cold = !gpus_counted();
  try {
    for (const int place : default_gpus()) {
      try {
        static_cast<void>(open_gpu(place).round_trip());  // The planner will ask for it.
        if (cold && place == default_gpus().front()) note_cuda_start(watch.seconds());
      } catch (const gpu_refusal&) {  // NOLINT(bugprone-empty-catch): it is passed over from now on
      }
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next call throws it
  }
}

void start_in_background() {
  begun_at = age.seconds();
  // A child cannot use a driver that was half started, nor take the locks that it held.
  pthread_atfork(finish_starting, nullptr, nullptr);
  const std::scoped_lock lock(starter_lock);
  try {
    starter = new std::thread(open_default_gpus);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): a long call still starts it itself
  }
}

}  // namespace

double start_cost(const machine& known) {
  constexpr double never_free = 1e-9;
  if (const double since = begun_at.load(std::memory_order_relaxed); since != 0) {
    const double so_far = age.seconds() - since;
    return std::max(known.cuda_start() - so_far, so_far / 4);
  }
  if (!warm.load(std::memory_order_relaxed)) return known.cuda_start();
  return std::max(warm_start - regret.load(std::memory_order_relaxed), never_free);
}

void note_start_regret(const machine& known, int place, double seconds) {
  if (seconds <= 0 || begun.load(std::memory_order_relaxed)) return;
  const double lost = regret += seconds;
  const double start = known.cuda_start();
  // A program that ends during the start waits for it. So it begins once as much has been lost as it takes,
  // or sooner in a program that has run for many times as long.
  const bool worth_it = lost > start / 10 && lost * std::max(age.seconds(), start) > start * start;
  // Asking the driver is not free, so it is asked only each time the regret doubles.
  static std::atomic<double> next_look{warm_start};
  if (!warm && (worth_it || lost >= next_look.load(std::memory_order_relaxed))) {
    next_look = 2 * lost;
    warm = already_running(std::max(place, 0));
  }
  // Where the program uses CUDA, another thread's calls could break its stream captures.
  if (worth_it && !warm && !begun.exchange(true)) start_in_background();
}

void finish_starting() {
  const std::scoped_lock lock(starter_lock);
  if (starter != nullptr && starter->joinable() && starter->get_id() != std::this_thread::get_id())
    starter->join();
}

}  // namespace yoke::detail
