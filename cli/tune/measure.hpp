// Timing every kernel on every route, over sizes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/profile.hpp"

namespace yoke::tune {

struct options {
  bool quick = false;
  double seconds = 45;  ///< The most to spend. Sizes stop growing when it is used up.
  std::function<void(double fraction, std::string_view doing)> progress = [](double, std::string_view) {};
};

struct results {
  detail::machine_profile machine;
  std::vector<std::string> notes{};  ///< What could not be measured, and why.
};

/// Measures the CPU and one GPU of each kind. The process must not have made the kernels' calls before.
results measure_machine(const options& wanted);

}  // namespace yoke::tune
