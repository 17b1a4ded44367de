// From a job and its policy to the place that runs it, and its timing back to the planner.
#include <algorithm>

#include "cpu/vector_kernels.hpp"
#include "execute/compare.hpp"
#include "execute/offers.hpp"
#include "execute/operands.hpp"
#include "execute/run.hpp"
#include "execute/split.hpp"
#include "gpu_share.hpp"
#include "system/settings.hpp"

namespace yoke::detail {
namespace {

std::size_t run_planned_on_cpu(const job& work, const demand& asked, const choice& plan) {
  constexpr double worth_balancing = 100e-6;
  constexpr double heavy_index = 20e-6;
  const settings& wanted = current_settings();
  // A function of unknown cost may be heavy however few its indices are.
  const bool probe = !plan.core_known && plan.how == route::alone && asked.threads > 1;
  team workers({.threads = probe || plan.how != route::alone ? asked.threads : 1,
                .balance = !plan.core_known || plan.core_time > worth_balancing * asked.threads,
                .probe = probe,
                .streaming = plan.how == route::streaming,
                .heavy = plan.core_known && plan.core_time > heavy_index * static_cast<double>(asked.size),
                .checks = wanted.check});
  const outcome done = run_on_cpu(work, workers);
  learn(*work.timings, asked.size, probe && workers.shared_work() ? route::together : plan.how, done.seconds);
  if (wanted.use_cpu && !wanted.check) allow_shortcut(*work.timings, asked.size, plan.how);
  return done.appended;
}

std::size_t run_planned_on_gpu(const job& work, const demand& asked, const choice& plan) {
  const int place = plan.taken->place;
  const bool staged = plan.how == route::gpu_staged;
  const outcome done = run_on_gpu(work, place, plan.wants_timing && !staged);
  if (staged && plan.taken->once == 0) learn(*work.timings, asked.size, route::gpu_staged, done.seconds);
  if (plan.wants_timing) {
    for (const gpu_timing& timing : opened_gpu(place)->take_timings())
      learn(*timing.where, timing.size, route::gpu, timing.seconds);
  }
  return done.appended;
}

std::size_t run_planned(const job& work) {
  const demand asked = demand_of(work);
  for (offers from(work);;) {
    const choice plan = choose(*work.timings, asked, from.all());
    const offer& taken = *plan.taken;
    if (taken.place != offers::unknown_gpu) {
      from.settle(taken);
      if (!taken.is_gpu) return run_planned_on_cpu(work, asked, plan);
      try {
        return run_planned_on_gpu(work, asked, plan);
      } catch (const gpu_refusal&) {
        // Counted as a slow run, so that a full GPU is not asked at every call.
        learn(*work.timings, asked.size, plan.how, 2 * plan.core_time + taken.steady);
      }
    }
    from.drop(taken);
  }
}

/// The GPU that holds some of the job's data, or `host_place`.
int gpu_with_data(const job& work) {
  for (const operand& each : work.operands) {
    const int place = each.where.owner != nullptr ? each.where.owner->gpu_with(range_of(each)) : each.home;
    if (place != host_place) return place;
  }
  return work.device_pointers && gpu_count() != 0 ? current_gpu() : host_place;
}

/// The GPU in whose memory the user keeps all of the job's data, if the default policy may use it; else
/// `host_place`. Any other device would have to copy the data there and back, so there is nothing to plan.
int gpu_with_all_data(const job& work) {
  if (work.where.where != policy::kind::fastest || work.on_gpu == nullptr) return host_place;
  int place = host_place;
  for (const operand& each : work.operands) {
    if (in_host_memory(each) && binding_of(work, each) == binding::mailed) continue;
    if (each.home == host_place || (place != host_place && each.home != place)) return host_place;
    place = each.home;
  }
  return place != host_place && std::count(default_gpus().begin(), default_gpus().end(), place) != 0
             ? place
             : host_place;
}

/// Whether the job may not be passed on to the CPU.
bool needs_gpu(const job& work) {
  if (work.where.where == policy::kind::gpu) return true;
  return work.where.where == policy::kind::fastest && work.device_pointers && work.on_gpu != nullptr &&
         gpu_count() != 0;
}

}  // namespace

std::size_t execute(const job& work) {
  vector_kernels_in_use();
  check_overlap(work.operands);
  for (operand& each : work.operands) {
    if (each.where.on_gpu && each.bytes() != 0) each.home = gpu_holding(memory_of(each));
    if (each.where.owner != nullptr) each.where.owner->check_access(range_of(each), each.written());
  }
  const bool forced = !exiting() && needs_gpu(work);
  if (forced && work.on_gpu == nullptr) fail(work.why_not_gpu);
  if (current_settings().check) compare_devices(work);
  const int place = forced ? forced_gpu(work.where, gpu_with_data(work)) : gpu_with_all_data(work);
  try {
    if (place != host_place) return run_on_gpu(work, place, false).appended;
  } catch (const gpu_refusal& refusal) {
    if (forced && !refusal.outside_main) throw;
  }
  if (work.where.where == policy::kind::split && why_not_split(work) == nullptr) {
    std::vector<share> shares{{.place = host_place, .seconds_alone = 1e-3}};
    for (const int gpu : default_gpus()) shares.push_back({.place = gpu, .seconds_alone = 1e-3});
    return run_split(work, shares, {.threads = threads_at_hand()}).appended;
  }
  return run_planned(work);
}

}  // namespace yoke::detail
