// Which devices take a run's next batch.
#pragma once

#include <cstdint>
#include <yoke/policy.hpp>

namespace scatter {

/// Yoke's planner sees one call at a time. A run knows how much work is still to come, and that a photon
/// costs the same in a batch of any size. So under `fastest` and `split` it starts on the CPU, starts CUDA
/// meanwhile if that will pay, and asks for a split only once it has seen that a second device would add
/// something.
class placement {
 public:
  explicit placement(const yoke::policy& wanted);

  [[nodiscard]] const yoke::policy& next() const { return next_; }

  /// Notes a batch, and how many more like it the run expects.
  void took(std::uint64_t photons, double seconds, double batches_left);

  /// Returns whether a batch that `next()` has refused may go to the CPU instead, and if so arranges that.
  bool falls_back();

 private:
  enum class stage : std::uint8_t { timing_cpu, timing_gpu, settled };

  yoke::policy next_;
  stage stage_ = stage::settled;
  int batches_timed_ = 0;  ///< In this stage.
  double cpu_rate_ = 0;
};

}  // namespace scatter
