// Teams, on OpenMP.
#include "cpu/threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <chrono>
#include <cstring>
#include <exception>
#include <thread>

#include "cpu/gang.hpp"
#include "system/host.hpp"
#include "yoke/cpu/scratch.hpp"
#include "yoke/cpu/team.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail {
namespace {

std::atomic<bool> cores_taken{false};

thread_local bool has_pool = false;

/// libgomp's threads do not survive a fork, and the child would wait for them for ever. So they are let go
/// before.
void prepare_for_forks() {
  static const int registered = pthread_atfork(
      [] {
        if (has_pool && omp_in_parallel() == 0) omp_pause_resource_all(omp_pause_soft);
      },
      nullptr, [] { cores_taken = false; });
  has_pool = registered == 0;
}

/// Unwinds a piece that waits for one that has failed.
struct abandoned : std::exception {};

/// Below this, waking other threads costs more than it saves.
constexpr std::size_t least_shared_bytes = std::size_t{256} << 10;

}  // namespace

bool in_parallel_region() { return omp_in_parallel() != 0; }

bool take_cores() {
  if (!has_pool) prepare_for_forks();
  return !cores_taken.exchange(true, std::memory_order_acquire);
}

void return_cores() { cores_taken.store(false, std::memory_order_release); }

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
  return omp_in_parallel() != 0 ? 1 : cores;
}

void team::run_together(std::size_t pieces, order how, const void* f, erased_piece call) {
  using clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds worth_sharing{50};
  std::exception_ptr thrown;
  const auto catching = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      if (!failed_.exchange(true)) thrown = std::current_exception();
    }
  };
  const auto rethrow = [&] {
    if (!thrown) return;
    failed_ = false;
    std::rethrow_exception(thrown);
  };
  if (gang* const others = gang::led()) {
    others->post(pieces, [&](std::size_t k, int worker) {
      if (!failed_.load(std::memory_order_relaxed)) catching([&] { call(f, k, worker); });
    });
    return rethrow();
  }

  std::size_t done = 0;
  if (probe) {
    const clock::time_point deadline = clock::now() + worth_sharing;
    while (done < pieces && (done == 0 || done + 1 == pieces || clock::now() < deadline)) call(f, done++, 0);
  }
  while (done < pieces && !take_cores()) call(f, done++, 0);
  if (done == pieces) return;
  probe = false;
  shared_work_ = true;

  const auto size = static_cast<std::size_t>(threads);
  const auto block_start = [&](std::size_t block) { return done + divide_up((pieces - done) * block, size); };
  const bool steals = balance && how == order::any;
  const scratch<std::size_t> next(1, steals ? threads : 1);
  for (int block = 0; steals && block < threads; ++block) *next.row(block) = block_start(block);

  const auto work = [&](std::size_t worker, std::size_t present) {
    const auto run_piece = [&](std::size_t k) {
      if (failed_.load(std::memory_order_relaxed)) throw abandoned();
      call(f, k, static_cast<int>(worker));
    };
    if (how == order::in_turn) {
      for (std::size_t k = done + worker; k < pieces; k += present) run_piece(k);
    } else if (steals) {
      for (std::size_t turn = 0; turn < size; ++turn) {
        const std::size_t block = (worker + turn) % size;
        std::size_t* const claimed = next.row(static_cast<int>(block));
        const std::size_t stop = block_start(block + 1);
        for (std::size_t k = 0; __atomic_load_n(claimed, __ATOMIC_RELAXED) < stop &&
                                (k = __atomic_fetch_add(claimed, 1, __ATOMIC_RELAXED)) < stop;) {
          run_piece(k);
        }
      }
    } else {
      for (std::size_t block = worker; block < size; block += present) {
        for (std::size_t k = block_start(block), stop = block_start(block + 1); k < stop; ++k) run_piece(k);
      }
    }
  };

  // Always the whole team: libgomp ends the threads that a smaller one leaves out.
#pragma omp parallel num_threads(threads)
  catching([&] {
    work(static_cast<std::size_t>(omp_get_thread_num()), static_cast<std::size_t>(omp_get_num_threads()));
  });
  return_cores();
  rethrow();
}

void team::await(const std::atomic<std::size_t>& turn, std::size_t value) const {
  constexpr unsigned spins_before_yielding = 1U << 14;
  for (unsigned spins = 0; turn.load(std::memory_order_acquire) != value; ++spins) {
    if (failed_.load(std::memory_order_relaxed)) throw abandoned();
    if (spins > spins_before_yielding) std::this_thread::yield();
  }
}

void copy_bytes(void* to, const void* from, std::size_t bytes, bool streaming) {
  constexpr std::size_t page = 4096;
  team_for_bytes(bytes).for_ranges(bytes, page, [&](std::size_t begin, std::size_t end, int /*worker*/) {
    void* const out = static_cast<char*>(to) + begin;
    const void* const in = static_cast<const char*>(from) + begin;
    if (streaming) {
      stream_copy(out, in, end - begin);
      end_streaming();
    } else {
      std::memcpy(out, in, end - begin);
    }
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
