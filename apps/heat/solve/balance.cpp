#include "solve/balance.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <yoke/mpi/job.hpp>

namespace heat {
namespace {

namespace mpi = yoke::mpi;

struct rank_report {
  double rows;
  double working;
  double setting_up;
};

template <class Amount>
std::vector<double> parts_by(const std::vector<rank_report>& all, const Amount& amount) {
  std::vector<double> parts(all.size());
  std::ranges::transform(all, parts.begin(), amount);
  const double total = std::accumulate(parts.begin(), parts.end(), 0.0);
  for (double& part : parts) part /= total;
  return parts;
}

/// As far from `first` towards `wanted` as memory allows: a job that has started should not run out of it.
std::vector<double> within_reach(const std::vector<double>& first, std::vector<double> wanted) {
  constexpr double most_growth = 0.25;
  double way = 1;
  for (std::size_t r = 0; r < first.size(); ++r) {
    if (wanted[r] > first[r]) way = std::min(way, most_growth * first[r] / (wanted[r] - first[r]));
  }
  for (std::size_t r = 0; r < first.size(); ++r) wanted[r] = first[r] + way * (wanted[r] - first[r]);
  return wanted;
}

}  // namespace

bool balance::wants_move(const yoke::extents<2>& cells, const step& latest) {
  constexpr double shortest_stretch = 0.1;
  constexpr double least_gain = 0.03;
  constexpr double expected_to_last = 4;  // Times as long as the present shares have.
  constexpr double moving_cost = 4;       // In set-ups, since the next step also faults the new pages in.

  working_ += std::max(latest.working, 1e-9);
  ++steps_;
  ++steps_since_move_;
  const std::vector<rank_report> all = mpi::all_gather(
      rank_report{static_cast<double>(cells.high()[0] - cells.low()[0]), working_, latest.setting_up});
  const double slowest = std::ranges::max(all, {}, &rank_report::working).working;
  // A rank with no rows shows no rate.
  if (slowest < shortest_stretch || std::ranges::min(all, {}, &rank_report::rows).rows == 0) return false;

  if (first_.empty()) first_ = parts_by(all, &rank_report::rows);
  const auto rate = [](const rank_report& each) { return each.rows / each.working; };
  const std::vector<double> earlier = std::exchange(suggested_, within_reach(first_, parts_by(all, rate)));
  const double steps = std::exchange(steps_, 0);
  working_ = 0;
  if (earlier.empty()) return false;

  mpi::set_rate(earlier[static_cast<std::size_t>(mpi::rank())]);
  const std::vector<std::size_t> starts =
      mpi::shares(static_cast<std::size_t>(cells[0]), static_cast<std::size_t>(unit_));
  double saved = slowest;
  for (std::size_t r = 0; r < all.size(); ++r) {
    if (starts[r] == starts[r + 1]) return false;
    saved = std::min(saved, slowest - static_cast<double>(starts[r + 1] - starts[r]) / rate(all[r]));
  }
  const double ahead = std::min(static_cast<double>(latest.steps_left), expected_to_last * steps_since_move_);
  const double cost = moving_cost * std::ranges::max(all, {}, &rank_report::setting_up).setting_up;
  if (saved < least_gain * slowest || saved / steps * ahead <= cost) return false;
  steps_since_move_ = 0;
  return true;
}

}  // namespace heat
