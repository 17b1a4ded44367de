// Teams, and passes over bytes.
#include "cpu/threads.hpp"

#include <atomic>
#include <cstring>
#include <exception>

#include "cpu/dealer.hpp"
#include "cpu/gang.hpp"
#include "cpu/spin.hpp"
#include "system/host.hpp"
#include "yoke/cpu/scratch.hpp"
#include "yoke/cpu/team.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail {
namespace {

/// Unwinds a piece that waits for one that has failed.
struct abandoned : std::exception {};

/// Below this, waking other threads costs more than it saves.
constexpr std::size_t least_shared_bytes = std::size_t{256} << 10;

/// Every other long run goes through each block backwards, and so starts with what the cache still holds.
dealer::rule rule_for(team::order how, bool balance) {
  static bool backwards = false;  // Only the thread that has the cores comes here.
  if (how == team::order::in_turn) return dealer::rule::in_turn;
  if (!balance) return dealer::rule::blocks;
  backwards = !backwards;
  return backwards ? dealer::rule::stealing_backwards : dealer::rule::stealing;
}

}  // namespace

team team_for_bytes(std::size_t bytes) {
  if (bytes < least_shared_bytes) return {};
  if (gang::led() == nullptr) return team({.threads = threads_at_hand()});
  // Helpers come one by one from other work, so with one range each the early ones would do two.
  constexpr std::size_t range_bytes = std::size_t{128} << 10;
  const int threads = gang::led()->size();
  const auto ranges = static_cast<unsigned>(std::clamp<std::size_t>(bytes / range_bytes / threads, 1, 64));
  return team({.threads = threads, .balance = true, .ranges = ranges});
}

int threads_at_hand() {
  static const int cores = usable_cores();
  return in_parallel_region() ? 1 : cores;
}

void team::run_together(std::size_t pieces, order how, const void* f, erased_piece call) {
  constexpr double worth_sharing = 50e-6;
  std::exception_ptr thrown;
  const auto run_piece = [this, f, call, &thrown](std::size_t k, int worker) {
    try {
      if (!failed_.load(std::memory_order_relaxed)) call(f, k, worker);
    } catch (...) {
      if (!failed_.exchange(true)) thrown = std::current_exception();
    }
  };
  if (gang* const others = gang::led()) {
    others->post(pieces, std::cref(run_piece));
  } else {
    std::size_t done = 0;
    if (probe) {
      const stopwatch alone;
      while (done < pieces && (done == 0 || done + 1 == pieces || alone.seconds() < worth_sharing))
        call(f, done++, 0);
    }
    if (done == pieces) return;
    try {
      const scratch<std::size_t> next(dealer::row, balance || how == order::in_turn ? threads : 1);
      while (done < pieces && !take_cores()) run_piece(done++, 0);
      if (done < pieces) {
        probe = false;
        shared_work_ = true;
        const std::size_t lanes = std::min(static_cast<std::size_t>(threads), pieces - done);
        const dealer rules(rule_for(how, balance), done, pieces, lanes, next.row());
        alignas(64) const auto share = [rules, run_piece](int worker) {
          rules.deal(static_cast<std::size_t>(worker), [&](std::size_t k) { run_piece(k, worker); });
        };
        run_and_return_cores(shares_of(static_cast<int>(lanes), share, f));
      }
    } catch (const std::exception&) {
      // There was no memory to start the team. An algorithm may be half done, so the pass must still happen.
      while (done < pieces) run_piece(done++, 0);
    }
  }
  if (!thrown) return;
  failed_ = false;
  std::rethrow_exception(thrown);
}

void team::await(const std::atomic<std::size_t>& turn, std::size_t value) const {
  spin_until([&] {
    if (failed_.load(std::memory_order_relaxed)) throw abandoned();
    return turn.load(std::memory_order_acquire) == value;
  });
}

void copy_bytes(void* to, const void* from, std::size_t bytes) {
  constexpr std::size_t page = 4096;
  team_for_bytes(bytes).for_ranges(bytes, page, [&](std::size_t begin, std::size_t end, int /*worker*/) {
    std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin, end - begin);
  });
}

void fill_bytes(void* to, std::size_t bytes, const void* value, std::size_t element) {
  constexpr std::size_t cached_elements = 1024;
  team_for_bytes(bytes).for_ranges(bytes, element, [&](std::size_t begin, std::size_t end, int /*worker*/) {
    char* const out = static_cast<char*>(to) + begin;
    std::memcpy(out, value, element);
    for (std::size_t done = element, step = 0; done < end - begin; done += step) {
      step = std::min({done, cached_elements * element, end - begin - done});
      std::memcpy(out + done, out, step);
    }
  });
}

}  // namespace yoke::detail
