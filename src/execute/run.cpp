#include "execute/run.hpp"

#include <algorithm>

#include "execute/operands.hpp"
#include "stopwatch.hpp"
#include "system/settings.hpp"

namespace yoke::detail {
namespace {

outcome with_traffic(outcome done, const traffic& before) {
  done.uploaded = thread_traffic.uploaded - before.uploaded;
  done.downloaded = thread_traffic.downloaded - before.downloaded;
  return done;
}

}  // namespace

outcome run_on_cpu(const job& work, team& workers) {
  const traffic before = thread_traffic;
  const stopwatch watch;
  placed_operands operands(work, host_place);
  const double moving = watch.seconds();
  const std::size_t appended = work.on_cpu(work.arguments, operands.pointers().data(), workers);
  const double seconds = watch.seconds() - moving;
  operands.commit(appended);
  return with_traffic({appended, seconds, moving}, before);
}

bool waits_for_gpu(const job& work) {
  if (work.size.returns || work.part != nullptr || current_settings().check) return true;
  if (std::any_of(work.operands.begin(), work.operands.end(), in_host_memory)) return true;
  if (work.where.has_stream) return false;
  return work.device_pointers || std::any_of(work.operands.begin(), work.operands.end(),
                                             [](const operand& each) { return each.where.on_gpu; });
}

outcome run_on_gpu(const job& work, int place, bool timed) {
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
  return with_traffic({appended, watch.seconds(), moving}, before);
}

}  // namespace yoke::detail
