#include "cpu/gang.hpp"

#include <algorithm>
#include <utility>

#include "cpu/cores.hpp"
#include "cpu/spin.hpp"
#include "stopwatch.hpp"

namespace yoke::detail {
namespace {

thread_local gang* leading = nullptr;
thread_local std::size_t own_board = 0;
thread_local int own_worker = 0;

}  // namespace

gang::gang(int threads, std::size_t gpus, bool with_cpu)
    : size_(std::max(threads, static_cast<int>(gpus) + int{with_cpu})),
      gpus_(gpus),
      boards_(gpus + std::size_t{with_cpu}) {}

gang* gang::led() { return leading; }

void gang::run(const std::function<void(std::size_t)>& lead) {
  std::atomic<std::size_t> leaders{boards_.size()};
  const auto lead_if_free = [&](std::size_t k) {
    if (k >= boards_.size() || boards_[k].has_leader.exchange(true)) return;
    leading = this;
    own_board = k;
    lead(k);
    leading = nullptr;
    --leaders;
  };
  const auto work = [&](int worker) {
    own_worker = worker;
    lead_if_free(static_cast<std::size_t>(worker));
    // There may be fewer threads than devices.
    for (std::size_t k = 1; worker == 0 && k < boards_.size(); ++k) lead_if_free(k);
    while (leaders != 0) spin_until([&] { return help(0, boards_.size()) || leaders == 0; });
  };
  if (take_cores()) {
    run_and_return_cores(shares_of(size_, work));
  } else {
    run_without_cores(shares_of(static_cast<int>(boards_.size()), work));
  }
}

void gang::post(std::size_t pieces, const std::function<void(std::size_t, int)>& piece) {
  board& own = boards_[own_board];
  own.piece = &piece;
  own.first = own.posted.load(std::memory_order_relaxed);
  own.posted.store(own.first + pieces, std::memory_order_release);
  // A GPU's leader keeps to its own pieces, since its GPU waits for it.
  const std::size_t begin = own_board < gpus_ ? own_board : 0;
  const auto finished = [&] { return own.done.load(std::memory_order_acquire) == own.first + pieces; };
  while (!finished()) spin_until([&] { return finished() || help(begin, own_board + 1); });
}

bool gang::help(std::size_t begin, std::size_t end) {
  for (std::size_t k = begin; k < end; ++k) {
    board& from = boards_[k];
    for (std::size_t next = from.claimed; next < from.posted.load(std::memory_order_acquire);) {
      if (!from.claimed.compare_exchange_weak(next, next + 1)) continue;
      gang* const was_leading = std::exchange(leading, nullptr);
      const stopwatch watch;
      (*from.piece)(next - from.first, own_worker);
      if (k < gpus_) copying_.fetch_add(watch.seconds(), std::memory_order_relaxed);
      leading = was_leading;
      from.done.fetch_add(1, std::memory_order_release);
      return true;
    }
  }
  return false;
}

}  // namespace yoke::detail
