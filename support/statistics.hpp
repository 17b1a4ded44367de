// Figures over a few runs. NaN stands for none: of no values, or of values that have a NaN among them.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

namespace yoke::support {

inline double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// The standard deviation of a sample, which needs two values.
inline double deviation(const std::vector<double>& values) {
  if (values.size() < 2) return NAN;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

}  // namespace yoke::support
