#include "execute/trial.hpp"

#include "execute/offers.hpp"
#include "system/settings.hpp"

namespace yoke::detail {
namespace {

thread_local trial* in_progress = nullptr;

}  // namespace

team_options team_for(route how, std::size_t size, int threads, double core_time) {
  constexpr double worth_balancing = 100e-6;
  constexpr double heavy_index = 20e-6;
  // A function of unknown cost may be heavy however few its indices are.
  const bool probe = core_time == 0 && how == route::alone && threads > 1;
  return {.threads = probe || how != route::alone ? threads : 1,
          .balance = core_time == 0 || core_time > worth_balancing * threads,
          .probe = probe,
          .streaming = how == route::streaming,
          .heavy = core_time > heavy_index * static_cast<double>(size),
          .checks = current_settings().check};
}

trial::trial() { in_progress = this; }
trial::~trial() { in_progress = nullptr; }
trial* trial::current() { return in_progress; }

std::size_t trial::run(const job& work) {
  const demand asked = demand_of(work);
  call = asked.call;
  traffic = crossing_of(work, gpu);
  may_stream = asked.may_stream;
  may_split = why_not_split(work) == nullptr;
  if (how == route::gpu || how == route::gpu_staged) {
    if (work.on_gpu == nullptr) fail(work.why_not_gpu);
    return run_on_gpu(work, gpu, false).appended;
  }
  const team_options options = team_for(how, asked.size, asked.threads, core_time);
  if (how == route::split) return run_split(work, shares, options).appended;
  team workers(options);
  return run_on_cpu(work, workers).appended;
}

}  // namespace yoke::detail
