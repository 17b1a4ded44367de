// One kernel on one route.
#pragma once

#include <cstddef>
#include <optional>

#include "execute/trial.hpp"
#include "plan/power.hpp"
#include "tune/kernels.hpp"

namespace yoke::tune {

/// Runs kernels on the routes that it is told. Only one may live at a time.
class bench {
 public:
  /// `gpu` is empty for the CPU alone.
  bench(std::size_t most, std::optional<int> gpu, const detail::link_speed& link);

  /// Makes the data for calls of up to `size`. Throws if the GPU has no room for it.
  void grow(std::size_t size);

  /// Adds a sample to `so_far`, with each route that could be the best. Throws if the GPU refuses.
  void sample(const kernel& timed, std::size_t size, bool with_split, detail::curve& so_far);

  /// The power of each device at rest and at work, as far as it has sensors. It takes about `seconds` for
  /// each figure, and says in `notes` which sensors are missing.
  detail::power_draw measure_power(double seconds, bool all_figures, std::vector<std::string>& notes);

 private:
  /// The median time of a call in a loop of them.
  double time(const kernel& timed, std::size_t size, detail::route how);
  void time_split(const kernel& timed, std::size_t size, detail::sample& made);
  void call(const kernel& timed, std::size_t size, detail::route how);

  detail::trial forced_;
  workspace space_;
  std::optional<int> gpu_;
  detail::link_speed link_;
  std::size_t size_ = 0;
};

}  // namespace yoke::tune
