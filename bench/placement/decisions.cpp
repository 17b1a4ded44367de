// Jobs are made by hand here, with kernels whose own time is known.
#include <fmt/core.h>

#include <array>
#include <yoke/cpu/team.hpp>

#include "stopwatch.hpp"
#include "suites.hpp"

namespace yoke::detail::placement {
namespace {

struct pause {
  double wanted = 0;
  double taken = 0;
};

std::size_t run_pause(const void* arguments, void* const* /*pointers*/, team& /*workers*/) {
  auto& self = *static_cast<pause*>(const_cast<void*>(arguments));
  if (self.wanted == 0) return 0;
  for (const stopwatch watch; (self.taken = watch.seconds()) < self.wanted;) {
  }
  return 0;
}

/// The time from `execute` to the kernel and back: checks, prices of every device, the choice and the record.
double planning_time(double kernel_seconds) {
  // So much host data that a GPU is priced and never chosen. No kernel touches it.
  constexpr std::size_t n = 1'000'000;
  constexpr std::size_t per_index = 64;
  std::array<operand, 2> operands{};
  for (std::size_t k = 0; k < operands.size(); ++k) {
    operands[k] = {
        {.at = (k + 1) << 32},
        &element_type_of<float>,
        {.mode = k == 0 ? access::read : access::update, .extent = n * per_index, .per_index = per_index}};
  }
  site timings;
  pause kernel{kernel_seconds};
  job work{};
  work.from = {"transform", __FILE__, __LINE__};
  work.size = {n};
  work.timings = &timings;
  work.operands = operands;
  work.arguments = &kernel;
  work.on_cpu = run_pause;
  work.on_gpu = [](const void*, void* const*, piece&) {};
  work.where = yoke::cpu;
  for (int call = 0; call < 10; ++call) execute(work);
  work.where = yoke::fastest;
  std::vector<double> times(301);
  for (double& each : times) {
    const stopwatch watch;
    execute(work);
    each = watch.seconds() - kernel.taken;
  }
  return median(times);
}

}  // namespace

void run_decisions(data& on, const machines& known) {
  on.make_vectors(1);
  fmt::print("\nThe cost of a decision, ns\n");
  for (const home at : {home::host, home::vectors}) {
    contender small({kernel_named("polynomial"), on, 1, at}, yoke::fastest, known.tuned);
    small.resume();
    small.calls(1000);
    std::vector<double> times(9);
    for (double& each : times) each = small.calls(20'000);
    small.suspend();
    fmt::print("{:>7.1f}  a whole call on one element of {}\n", median(times) * 1e9,
               at == home::host ? "a std::vector" : "a yoke::vector");
  }
  fmt::print("{:>7.1f}  a planned call, less its kernel\n", planning_time(0) * 1e9);
  fmt::print("{:>7.1f}  the same, long enough for a split to be priced\n", planning_time(150e-6) * 1e9);
}

}  // namespace yoke::detail::placement
