// Choosing between the CPU and a GPU, as a problem of learning from `yoke tune`'s samples.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "plan/model.hpp"

namespace yoke::study {

/// One call to place: a kernel at a size, with its data on the host or at hand for each device.
struct decision {
  const detail::curve* kernel;
  const detail::sample* at;
  detail::route gpu_route;
  detail::evidence known;  ///< All that a learner may see of its times.
  std::vector<double> features;
  double cpu_seconds;
  double gpu_seconds;

  [[nodiscard]] bool gpu_wins() const { return gpu_seconds < cpu_seconds; }
  [[nodiscard]] bool staged() const { return gpu_route == detail::route::gpu_staged; }
};

enum class cost_from {
  first_piece,  ///< One core's time on the first piece of the call.
  whole_call,   ///< The time of an earlier call on the CPU.
};

/// Two for each sample. The features have mean 0 and variance 1.
std::vector<decision> decisions_of(const detail::calibration& measured, cost_from source);

/// Says whether to use the GPU.
using selector = std::function<bool(const decision&)>;
using examples = std::span<const decision* const>;

struct learner {
  const char* name;
  std::function<selector(examples)> train;
};

std::vector<learner> general_learners();
/// The library's own.
learner cost_model_learner(const detail::calibration& measured, int threads);

struct score {
  double accuracy;        ///< Over all decisions,
  double clear_accuracy;  ///< and those where the devices differ by more than 10%.
  double time_lost;       ///< Over the better device's, in geometric mean.
  double worst;           ///< The largest ratio.
};

/// Each fold in turn is placed by a selector that was trained on the others.
score cross_validate(const learner& tried, std::span<const decision> all, std::span<const int> folds);

/// A kernel's two decisions at one size share its time on the CPU, and so stay together.
std::vector<int> random_folds(std::span<const decision> all, int count, unsigned seed);
std::vector<int> folds_by_kernel(std::span<const decision> all);

}  // namespace yoke::study
