#include "report/report.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <exception>
#include <mutex>
#include <optional>

#include "failures.hpp"
#include "report/explanation.hpp"
#include "report/timeline.hpp"
#include "stopwatch.hpp"
#include "system/environment.hpp"
#include "system/settings.hpp"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define YOKE_DETAIL_NVTX
#endif

namespace yoke::detail {
namespace {

struct reports {
  explicit reports(const settings& wanted) {
    if (wanted.explain) table.emplace();
    if (!wanted.trace.empty()) trace.emplace(trace_path(wanted.trace, process, wanted.local_ranks > 1));
  }

  pid_t process = getpid();
  stopwatch clock;
  std::mutex mutex;
  std::optional<explanation> table;
  std::optional<timeline> trace;
};

std::atomic<reports*> begun{nullptr};

/// Throws, each time, while the timeline's file cannot be made.
reports& current_reports() {
  static reports* const made = begun = new reports(current_settings());
  return *made;
}

/// A forked child has a copy of its parent's reports, which are not its own to add to.
template <class F>
void with_reports(const F& f) {
  reports* const all = begun;
  if (all == nullptr || all->process != getpid()) return;
  const std::scoped_lock lock(all->mutex);
  f(*all);
}

bool profiler_attached() {
  static const bool attached = !process_environment("NVTX_INJECTION64_PATH").empty();
  return attached;
}

}  // namespace

bool reporting() {
  const settings& wanted = current_settings();
  return wanted.explain || !wanted.trace.empty();
}

bool every_call_shows() { return reporting() || profiler_attached(); }

bool has_reports() { return begun != nullptr; }

double report_clock() { return current_reports().clock.seconds(); }

void report(const account& call) {
  with_reports([&](reports& all) {
    if (all.table) all.table->add(call);
    if (all.trace) all.trace->add(call);
  });
}

void report_kernels(const site* timings, double seconds) {
  with_reports([&](reports& all) {
    if (all.table) all.table->add_kernels(timings, seconds);
  });
}

void finish_reports() noexcept try {
  with_reports([](reports& all) {
    if (all.table) std::fputs(all.table->text().c_str(), stderr);
    all.table.reset();
    if (all.trace) all.trace->finish();
    all.trace.reset();
  });
} catch (const std::exception& failure) {
  std::fprintf(stderr, "yoke: %s\n", failure.what());
}

#ifdef YOKE_DETAIL_NVTX
profiler_range::profiler_range(const origin& from) {
  // NVTX's own lazy start is a race between threads.
  [[maybe_unused]] static const bool started = (nvtxInitialize(nullptr), true);
  nvtxRangePushA(profiler_attached() ? describe(from).c_str() : from.name);
}
profiler_range::~profiler_range() { nvtxRangePop(); }
#else
profiler_range::profiler_range(const origin& /*from*/) {}
profiler_range::~profiler_range() = default;
#endif

}  // namespace yoke::detail
