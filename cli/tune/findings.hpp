// What a machine's samples mean for a person: where each device starts to win.
#pragma once

#include <optional>
#include <string>

#include "tune/measure.hpp"

namespace yoke::tune {

/// Sizes are in elements. Each is the one from which a route is faster at all larger ones that were measured;
/// empty if it never is.
struct crossovers {
  std::optional<double> team;          ///< All cores, over one.
  std::optional<double> gpu_resident;  ///< The GPU over the CPU, with each one's data at hand.
  std::optional<double> gpu_host;      ///< The same with the data on the host.

  /// Where a split beat the better device by most, if that was by over 5%.
  const detail::sample* best_split = nullptr;
  double split_gain = 1;
};

crossovers find_crossovers(const detail::curve& kernel);

/// The least of a sample's times on the CPU.
double cpu_seconds(const detail::sample& at);

std::string findings_text(const results& found);
std::string findings_json(const results& found);
std::string findings_page(const results& found);

}  // namespace yoke::tune
