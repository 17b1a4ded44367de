#include "cpu/pool.hpp"

#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <thread>

#include "cpu/spin.hpp"

namespace yoke::detail {
namespace {

constexpr int share_bits = 16;
constexpr std::uint64_t share_mask = (std::uint64_t{1} << share_bits) - 1;

thread_local bool helping = false;

/// Waking the helpers takes a few percent of this.
constexpr double seconds_awake = 2e-3;
/// A helper that is spinning claims its share well within this.
constexpr double seconds_to_claim = 2e-6;
constexpr double seconds_to_wake = 500e-6;

/// A kernel reaches its arguments through several references, and each would be a miss in turn.
void prefetch_frames(const void* from) {
  constexpr std::size_t line = 64;
  constexpr std::size_t lines = 8;
  for (std::size_t k = 0; from != nullptr && k < lines; ++k)
    __builtin_prefetch(static_cast<const char*>(from) + k * line);
}

}  // namespace

bool pool::is_helper() { return helping; }

bool pool::seat::claim(std::uint64_t ticket, std::uint64_t seen) {
  while (seen < ticket) {
    if (state.compare_exchange_weak(seen, ticket, std::memory_order_acq_rel)) return true;
  }
  return false;
}

void pool::run(const shares& work) {
  const auto helpers = static_cast<std::size_t>(work.count - 1);
  bool woke = seats_.size() < helpers;
  while (seats_.size() < helpers) add_helper();
  const std::uint64_t ticket = ++runs_ << share_bits | helpers;
  call_ = work.call;
  context_.store(work.context, std::memory_order_relaxed);
  reads_.store(work.reads, std::memory_order_relaxed);
  ticket_ = ticket;
  if (asleep_ && asleep_.exchange(false)) {
    woke = true;
    ++bell_;
    bell_.notify_all();
  }
  work.call(work.context, 0);

  const auto first = seats_.begin();
  const auto last = first + static_cast<std::ptrdiff_t>(helpers);
  const auto all_reach = [&](std::uint64_t state) {
    // No early way out, so that the misses overlap.
    return [=] {
      bool all = true;
      for (auto each = first; each != last; ++each)
        all &= each->state.load(std::memory_order_acquire) >= state;
      return all;
    };
  };
  if (!spin_for(seconds_to_claim, all_reach(ticket))) {
    for (auto each = last; each != first;) {
      --each;
      if (!each->claim(ticket, each->state.load(std::memory_order_relaxed))) continue;
      work.call(work.context, each->share);
      each->state.store(ticket + 1, std::memory_order_relaxed);
    }
  }
  spin_until(all_reach(ticket + 1));
  // One run pays for waking the helpers. If the next few went without them too, the planner would time only
  // those, and never see a team at work.
  if (woke) spin_for(seconds_to_wake, [this] { return absent_ <= 0; });
}

/// If there is no thread to be had, its seat stays empty and the caller does its shares.
void pool::add_helper() {
  seat& added = seats_.emplace_back();
  added.owner = this;
  added.share = static_cast<int>(seats_.size());
  const auto start = [](void* erased) -> void* {
    seat& own = *static_cast<seat*>(erased);
    own.owner->serve(own);
    return nullptr;
  };
  // The program's signals are for its own threads, but a fault in a function is for its handler.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  added.filled = pthread_create(&added.thread, nullptr, start, &added) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (!added.filled) return;
  ++absent_;
  pthread_setname_np(added.thread, "yoke");
  // The caller may be a thread that its owner pinned.
  if (cpu_set_t mask; sched_getaffinity(getpid(), sizeof mask, &mask) == 0)
    pthread_setaffinity_np(added.thread, sizeof mask, &mask);
}

void pool::serve(seat& own) {
  helping = true;
  omp_set_num_threads(1);  // For functions that call a library built on OpenMP.
  --absent_;
  std::uint64_t done = 0;
  for (std::uint64_t ticket = 0;;) {
    ticket = next_ticket(ticket);
    if (static_cast<std::uint64_t>(own.share) > (ticket & share_mask)) continue;
    const void* const context = context_.load(std::memory_order_relaxed);
    __builtin_prefetch(context);
    prefetch_frames(reads_.load(std::memory_order_relaxed));
    if (!own.claim(ticket, done)) continue;
    call_(context, own.share);
    own.state.store(done = ticket + 1, std::memory_order_release);
  }
}

std::uint64_t pool::next_ticket(std::uint64_t seen) {
  constexpr double longest_idle_yield = 200e-6;
  std::uint64_t ticket = seen;
  const auto posted = [&] { return (ticket = ticket_.load(std::memory_order_acquire)) != seen; };
  const auto yield = [this] {
    const stopwatch watch;
    std::this_thread::yield();
    if (const double away = watch.seconds(); away > longest_idle_yield) displaced_ += away;
  };
  while (!spin_for(seconds_awake, posted, yield)) sleep(seen);
  return ticket;
}

void pool::sleep(std::uint64_t seen) {
  const int rung = bell_;
  asleep_ = true;
  if (ticket_ != seen) return;
  ++absent_;
  bell_.wait(rung);
  --absent_;
}

pool::usage pool::used() const {
  usage total{.displaced = displaced_};
  for (const seat& each : seats_) {
    clockid_t clock{};
    if (each.filled && pthread_getcpuclockid(each.thread, &clock) == 0) total.running += seconds_on(clock);
  }
  return total;
}

}  // namespace yoke::detail
