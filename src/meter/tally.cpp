#include "meter/tally.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace yoke::detail {
namespace {

constexpr double most_watts = 1000;  ///< More than any one RAPL domain draws.
constexpr double long_pause = 5;     ///< Seconds without a sample that no load explains.

}  // namespace

void tally::start(double time, double value) {
  first_time_ = last_time_ = plotted_time_ = time;
  last_ = value;
  joules_ = plotted_joules_ = 0;
}

void tally::add(double time, double value) {
  const double pause = time - last_time_;
  const double range = source_->range;
  if (pause > long_pause && (!source_->counter || (range > 0 && pause * most_watts > range))) {
    fail("it went unread for " + std::to_string(static_cast<long>(pause)) +
         " s, and may have missed energy; do not suspend the process");
  } else if (!source_->counter) {
    joules_ += (last_ + value) / 2 * pause;
  } else if (value >= last_) {
    joules_ += value - last_;
  } else if (range >= last_) {
    joules_ += value - last_ + range;
  } else {
    fail("its counter was reset during the region; measure again");
  }
  last_time_ = time;
  last_ = value;
}

void tally::fail(std::string problem) {
  if (works()) result_.problem = std::move(problem);
}

void tally::remark(std::string text) {
  if (remark_.empty()) remark_ = std::move(text);
}

void tally::plot(double seconds) {
  if (last_time_ <= plotted_time_) return;
  plot(seconds, (joules_ - plotted_joules_) / (last_time_ - plotted_time_));
  plotted_time_ = last_time_;
  plotted_joules_ = joules_;
}

energy_reading tally::reading(double seconds) const {
  energy_reading result = result_;
  if (works() && !moved()) {
    result.problem = source_->counter
                         ? "its counter does not move, so the hardware or hypervisor does not keep it"
                         : "it reads 0 W, so nothing is wired to it";
  }
  if (!result.problem.empty()) {
    result.trace.clear();
    return result;
  }
  result.note += (result.note.empty() || remark_.empty() ? "" : "; ") + remark_;

  const double step = source_->step;
  const double sampled = last_time_ - first_time_;
  // A fine counter's ends are the region's. Otherwise the region gets its share of what the samples cover,
  // which for a counter is at least a whole step.
  const bool exact = source_->counter && !coarse() && seconds >= step;
  const double watts = joules_ / (exact ? seconds : source_->counter ? std::max(sampled, step) : sampled);
  result.watts = watts;
  result.joules = exact ? joules_ : watts * seconds;
  // One step's energy, at its most: a counter may have moved once less often than the time allows.
  result.uncertainty = source_->counter ? joules_ / std::max(1.0, std::floor(sampled / step)) : watts * step;
  return result;
}

}  // namespace yoke::detail
