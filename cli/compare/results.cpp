#include "compare/results.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/statistics.hpp"

namespace yoke::compare {

summary variant_result::over_runs(double sample::* figure) const {
  std::vector<double> values;
  values.reserve(samples.size());
  for (const sample& run : samples) values.push_back(run.*figure);
  if (std::isnan(support::mean(values))) return {};
  std::sort(values.begin(), values.end());
  return {.median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2,
          .deviation = support::deviation(values),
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
