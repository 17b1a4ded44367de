// One policy on one case, with a memory of its own, so that several can take turns at one call site.
#pragma once

#include <cstddef>
#include <vector>

#include "cases.hpp"
#include "plan/machine.hpp"

namespace yoke::detail::placement {

struct test_case {
  const kernel& what;
  data& on;
  std::size_t size;
  home at;
  enum class sequel { nothing, wait, read } after_each = sequel::nothing;  ///< `read` is on the host.
};

class contender {
 public:
  /// Starts with no timings. Its calls are planned by `known`.
  contender(const test_case& timed, const yoke::policy& where, const machine& known);

  /// Takes the call site over, and puts the vectors back where this contender left them.
  void resume();
  /// The mean time of `count` calls, through the final wait.
  double calls(int count);
  /// The mean time of as many as fit in about `seconds`, after a warm-up.
  double steady(double seconds, int least_calls);
  void suspend();

  /// Whether the latest call used a GPU.
  [[nodiscard]] bool on_gpu() const { return on_gpu_; }
  /// The route of the latest call that was planned.
  [[nodiscard]] const char* route_name() const { return route_; }

 private:
  test_case timed_;
  yoke::policy where_;
  const machine& known_;
  site& site_;
  history* learned_ = nullptr;
  std::size_t alone_below_ = 0;
  std::size_t together_at_ = 0;
  bool on_gpu_ = false;
  const char* route_ = "";
};

/// At least `least` seconds, and long beside a GPU's round trip.
double turn_length(double least);

double median(std::vector<double> values);

/// The forced policies that this machine has.
std::vector<std::pair<const char*, yoke::policy>> forced_policies();
bool has_gpu();

}  // namespace yoke::detail::placement
