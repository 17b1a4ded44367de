#include "compare/results.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace yoke::compare {

summary variant_result::over_runs(double sample::* figure) const {
  std::vector<double> values;
  values.reserve(samples.size());
  const auto n = static_cast<double>(samples.size());
  double mean = 0, squares = 0;
  for (const sample& run : samples) mean += values.emplace_back(run.*figure) / n;
  if (values.empty() || std::isnan(mean)) return {};
  for (const double value : values) squares += (value - mean) * (value - mean);
  std::sort(values.begin(), values.end());
  return {.median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2,
          .deviation = n > 1 ? std::sqrt(squares / (n - 1)) : unknown,
          .least = values.front(),
          .most = values.back()};
}

double group_result::speed_up(const variant_result& of) const {
  const double ratio =
      variants[baseline].over_runs(&sample::seconds).median / of.over_runs(&sample::seconds).median;
  return of.state == verdict::differs || std::isinf(ratio) ? unknown : ratio;
}

bool results::passed() const {
  for (const group_result& group : groups) {
    for (const variant_result& each : group.variants) {
      if (each.state == verdict::differs || (each.stopped() && !each.planned.optional)) return false;
    }
  }
  return interrupted_by == 0;
}

const char* describe(verdict state) {
  return std::array{"not run",   "reference", "agrees", "unchecked",
                    "no output", "differs",   "failed", "timed out"}[static_cast<std::size_t>(state)];
}

}  // namespace yoke::compare
