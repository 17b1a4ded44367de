// From a job and its policy to the place that runs it.
#include <algorithm>

#include "cpu/vector_kernels.hpp"
#include "execute/compare.hpp"
#include "execute/offers.hpp"
#include "execute/operands.hpp"
#include "execute/planned.hpp"
#include "execute/trial.hpp"
#include "gpu_share.hpp"
#include "report/report.hpp"
#include "system/settings.hpp"

namespace yoke::detail {
namespace {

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
  if (!is_open(work.where) || work.on_gpu == nullptr) return host_place;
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
  return is_open(work.where) && work.device_pointers && work.on_gpu != nullptr && gpu_count() != 0;
}

std::size_t place_and_run(const job& work, account* told) {
  const bool forced = !exiting() && needs_gpu(work);
  if (forced && work.on_gpu == nullptr) fail(work.why_not_gpu);
  if (current_settings().check) compare_devices(work);
  const int place = forced ? forced_gpu(work.where, gpu_with_data(work)) : gpu_with_all_data(work);
  try {
    if (told != nullptr) {
      told->why = !is_open(work.where) ? "the policy names the device"
                  : forced             ? "cpu: the function holds device pointers"
                                       : "cpu: the data is in the program's own device memory";
    }
    if (place != host_place) return run_unplanned(work, place, told);
  } catch (const gpu_refusal& refusal) {
    if (forced && !refusal.outside_main) throw;
  }
  return run_planned(work, told);
}

}  // namespace

bool keeps_to_host(const policy& where, std::span<const operand> operands, bool has_gpu_kernels) {
  constexpr std::size_t small_bytes = std::size_t{256} << 10;
  if (where.where == policy::kind::seq || where.where == policy::kind::cpu) return true;
  if (where.where == policy::kind::gpu || where.where == policy::kind::split) return false;
  const settings& wanted = current_settings();
  if (!wanted.use_cpu || wanted.check) return false;
  return !has_gpu_kernels || std::ranges::all_of(operands, [](const operand& each) {
    if (each.where.owner == nullptr) return !each.where.on_gpu;
    return each.bytes() <= small_bytes &&
           each.where.owner->idle_on_host(range_of(each).end, false) != nullptr;
  });
}

std::size_t execute(const job& work) {
  const profiler_range range(work.from);
  vector_kernels_in_use();
  check_overlap(work.operands);
  for (operand& each : work.operands) {
    if (each.where.on_gpu && each.bytes() != 0) each.home = gpu_holding(memory_of(each));
    if (each.where.owner != nullptr) each.where.owner->check_access(range_of(each), each.written());
  }
  if (trial* const forced = trial::current()) return forced->run(work);
  if (!reporting()) return place_and_run(work, nullptr);
  account told{.from = work.from, .timings = work.timings, .size = work.size.n, .began = report_clock()};
  const std::size_t appended = place_and_run(work, &told);
  told.seconds = report_clock() - told.began;
  report(told);
  return appended;
}

}  // namespace yoke::detail
