#include "execute/run.hpp"

#include <algorithm>
#include <chrono>

#include "execute/operands.hpp"
#include "system/settings.hpp"

namespace yoke::detail {
namespace {

class stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(clock::now() - start_).count();
  }

 private:
  using clock = std::chrono::steady_clock;
  clock::time_point start_ = clock::now();
};

}  // namespace

outcome run_on_cpu(const job& work, team& workers) {
  placed_operands operands(work, host_place);
  const stopwatch watch;
  const std::size_t appended = work.on_cpu(work.arguments, operands.pointers().data(), workers);
  const double seconds = watch.seconds();
  operands.commit(appended);
  return {appended, seconds};
}

bool waits_for_gpu(const job& work) {
  if (work.size.returns || current_settings().check) return true;
  if (std::any_of(work.operands.begin(), work.operands.end(), in_host_memory)) return true;
  if (work.where.has_stream) return false;
  return work.device_pointers || std::any_of(work.operands.begin(), work.operands.end(),
                                             [](const operand& each) { return each.where.on_gpu; });
}

outcome run_on_gpu(const job& work, int place, bool timed) {
  gpu_device& device = open_gpu(place);
  const stopwatch watch;
  placed_operands operands(work, place);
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
  return {appended, watch.seconds()};
}

}  // namespace yoke::detail
