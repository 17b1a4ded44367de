// Jobs are made by hand here, with kernels whose own time is known.
#include <fmt/core.h>

#include <array>
#include <yoke/elementwise.hpp>
#include <yoke/vector.hpp>

#include "execute/offers.hpp"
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
  double taken = 0;
  for (const stopwatch watch; (taken = watch.seconds()) < self.wanted;) {
  }
  self.taken += taken;
  return 0;
}

/// The median over batches of a call's mean, since some of the work is done only now and then.
template <class Batch>
double typical(int calls, const Batch& batch) {
  std::vector<double> times(31);
  for (double& each : times) {
    const stopwatch watch;
    const double left_out = batch(calls);
    each = (watch.seconds() - left_out) / calls;
  }
  return median(times);
}

/// Prints the time to price every device and choose one, and that from `execute` to the kernel and back,
/// which also checks the ranges, puts them in place, and times the kernel.
void time_planning(const char* title, double kernel_seconds, const machine& known) {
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
  const double whole = typical(64, [&](int calls) {
    kernel.taken = 0;
    for (int call = 0; call < calls; ++call) execute(work);
    return kernel.taken;
  });
  const double choice = typical(64, [&](int calls) {
    for (int call = 0; call < calls; ++call) {
      demand asked = demand_of(work);
      asked.model = &known.cpu();
      offers from(work, known);
      const detail::choice made = from.choose(asked);
      from.settle(made);
      learn(timings, n, made.how, made.taken->place == lane::host ? kernel_seconds : 1);
    }
    return 0.0;
  });
  fmt::print("{:>7.1f}  {}; {:.0f} with all else but its kernel\n", choice * 1e9, title, whole * 1e9);
}

struct nothing_to_do {
  template <class... A>
  static constexpr bool accepts = true;
  template <class... A>
  static void run(const A&... /*arguments*/) {}
};

/// All that a short call does besides its kernel: it describes and checks an input and an output, and
/// decides. The calls that go through the planner are in the mean.
template <class Array>
double small_call_time() {
  constexpr std::size_t n = 100;
  Array in(n);
  Array out(n);
  yoke::fill(yoke::seq, in, 1.0F);
  yoke::fill(yoke::seq, out, 1.0F);
  const call<false> made{{"transform", __FILE__, __LINE__}, yoke::fastest};
  return typical(64 * 300, [&](int calls) {
    for (int k = 0; k < calls; ++k)
      made.run<detail::kernels<nothing_to_do, nothing_to_do>>({n}, reads(as_view(in)),
                                                              writes(as_view(out), n));
    return 0.0;
  });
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
  fmt::print("{:>7.1f}  a short call with an empty kernel, on std::vectors\n",
             small_call_time<std::vector<float>>() * 1e9);
  fmt::print("{:>7.1f}  the same on yoke::vectors\n", small_call_time<yoke::vector<float>>() * 1e9);
  time_planning("a planned call", 10e-6, known.tuned);
  time_planning("one long enough for a split to be priced", 150e-6, known.tuned);
}

}  // namespace yoke::detail::placement
