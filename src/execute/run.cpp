#include "execute/run.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include "cpu/threads.hpp"
#include "execute/operands.hpp"
#include "execute/split.hpp"
#include "execute/split_slices.hpp"
#include "stopwatch.hpp"
#include "system/settings.hpp"

namespace yoke::detail {
namespace {

outcome run_in_gpu_memory(const job& work, int place, bool timed) {
  gpu_device& device = open_gpu(place);
  const traffic before = thread_traffic;
  const stopwatch watch;
  placed_operands operands(work, place);
  const double moving = watch.seconds();
  std::size_t appended = 0;
  try {
    appended = device.run({work, operands.pointers(), operands.bindings(), waits_for_gpu(work), timed});
  } catch (const gpu_refusal&) {
    operands.withdraw();
    throw;
  }
  try {
    operands.commit(appended);
  } catch (const gpu_refusal& late) {
    throw failure(late.what());  // The call has run, so it must not be run again elsewhere.
  }
  // A slice's rows or sections, which go whole, are part of its work, unlike a vector that then stays.
  const bool stays = work.part == nullptr || (work.size.joins != joining::buckets && !has_sections(work));
  const double preparing = thread_traffic.preparing - before.preparing;
  return traffic_since(before, {appended, watch.seconds(), (stays ? moving : 0) + preparing});
}

bool lacks_room(const operand& each, int place) {
  return each.where.owner != nullptr && each.bytes() != 0 && !each.where.owner->has_copy_in(place);
}

/// Vectors that have no copy on the GPU pass through it, as the user's host memory does.
outcome run_with_vectors_at_home(const job& work, int place) {
  std::vector<operand> at_home(work.operands.begin(), work.operands.end());
  for (operand& each : at_home) {
    if (!lacks_room(each, place)) each.use.extent = 0;
  }
  job changed = work;
  changed.operands = at_home;
  placed_operands on_host(changed, host_place);
  std::vector<operand> operands(work.operands.begin(), work.operands.end());
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (at_home[k].bytes() != 0)
      operands[k].where = {nullptr, reinterpret_cast<std::uintptr_t>(on_host.pointers()[k])};
  }
  changed.operands = operands;
  outcome done = run_on_gpu(changed, place, false);
  done.streamed = true;
  on_host.commit(done.appended);
  return done;
}

/// The host checks the job, after which what has a footprint or a section can stream.
outcome run_guided(const job& work, int place) {
  const traffic before = thread_traffic;
  const stopwatch watch;
  sliced_job(work, {place}).run(0, {0, work.size.n}, {});
  return traffic_since(before, {.seconds = watch.seconds(), .streamed = true});
}

/// Whether a guided job has enough host data, and no other, to gain by overlapping its copies.
bool gains_by_streaming(const job& work) {
  constexpr std::size_t many = std::size_t{1} << 20;
  return work.size.n >= many && std::ranges::all_of(work.operands, in_host_memory);
}

/// The largest host array that a GPU needs whole, or null.
const operand* largest_whole_array(const job& work) {
  const operand* largest = nullptr;
  for (const operand& each : work.operands) {
    if (in_host_memory(each) && binding_of(work, each) == binding::resident &&
        (largest == nullptr || each.bytes() > largest->bytes()))
      largest = &each;
  }
  return largest;
}

/// Kernels reach a copy of `array` that stays in host memory, over the link.
outcome run_with_array_mapped(const job& work, int place, const operand& array) {
  const stopwatch watch;
  gpu_device& device = open_gpu(place);
  const std::shared_ptr<void> mapped = device.allocate_mapped(array.bytes());
  copy_bytes(mapped.get(), memory_of(array), array.bytes());
  std::vector<operand> operands(work.operands.begin(), work.operands.end());
  bool written = false;
  for (operand& each : operands) {
    if (!in_host_memory(each) || each.where.at != array.where.at || each.bytes() > array.bytes()) continue;
    each.where = {nullptr, reinterpret_cast<std::uintptr_t>(mapped.get()), true};
    each.home = place;
    written |= each.written();
  }
  job changed = work;
  changed.operands = operands;
  outcome done = run_on_gpu(changed, place, false);
  device.wait();
  if (written) copy_bytes(memory_of(array), mapped.get(), array.bytes());
  done.seconds = watch.seconds();
  done.streamed = true;
  return done;
}

}  // namespace

outcome traffic_since(const traffic& before, outcome done) {
  done.uploaded = thread_traffic.uploaded - before.uploaded;
  done.downloaded = thread_traffic.downloaded - before.downloaded;
  return done;
}

outcome run_on_cpu(const job& work, team& workers) {
  const traffic before = thread_traffic;
  const stopwatch watch;
  placed_operands operands(work, host_place);
  const double moving = watch.seconds();
  const std::size_t appended = work.on_cpu(work.arguments, operands.pointers().data(), workers);
  const double seconds = watch.seconds() - moving;
  operands.commit(appended);
  return traffic_since(before, {appended, seconds, moving});
}

bool waits_for_gpu(const job& work) {
  if (work.size.returns || work.part != nullptr || current_settings().check) return true;
  if (std::any_of(work.operands.begin(), work.operands.end(), in_host_memory)) return true;
  if (work.where.has_stream) return false;
  return work.device_pointers || std::any_of(work.operands.begin(), work.operands.end(),
                                             [](const operand& each) { return each.where.on_gpu; });
}

outcome run_on_gpu(const job& work, int place, bool timed) {
  const bool unchecked =
      work.size.joins == joining::guided && work.part == nullptr && work.size.n != 0 && !work.device_pointers;
  if (unchecked && gains_by_streaming(work)) return run_guided(work, place);
  try {
    return run_in_gpu_memory(work, place, timed);
  } catch (const gpu_refusal& refusal) {
    if (!refusal.for_memory) throw;
    const auto any = [&](const auto& holds) {
      return std::any_of(work.operands.begin(), work.operands.end(), holds);
    };
    const bool forced = work.where.where == policy::kind::gpu || !current_settings().use_cpu;
    // The planner takes a vector to stay where it has been used, so it must hear that this one cannot.
    const bool planned = work.part == nullptr && !forced && work.where.where != policy::kind::split;
    if (planned && any([](const operand& each) { return each.where.owner != nullptr; })) throw;
    const bool device_memory = any([](const operand& each) { return each.where.on_gpu; });
    const bool sorts = work.size.joins == joining::buckets;
    if (sorts && work.part == nullptr) {
      if (device_memory || work.device_pointers) throw;
      if (const std::optional<outcome> done = sort_in_buckets(work, place)) return *done;
    } else if (unchecked && !device_memory) {
      return run_guided(work, place);
    } else if (any([&](const operand& each) { return lacks_room(each, place); })) {
      return run_with_vectors_at_home(work, place);
    } else if (const operand* const array = forced && !sorts ? largest_whole_array(work) : nullptr) {
      return run_with_array_mapped(work, place, *array);  // Far slower than the CPU.
    }
    throw;
  }
}

}  // namespace yoke::detail
