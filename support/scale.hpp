// How a chart's axis places and labels values.
#pragma once

#include <string>
#include <vector>

#include "support/chart.hpp"

namespace yoke::support {

struct tick {
  double fraction;
  std::string label;
};

class scale {
 public:
  /// Reaches from a round number to a round number, over those of `values` that it can show.
  scale(const axis& kind, const std::vector<double>& values);

  bool shows(double value) const;

  /// How far along the axis `value` is, from 0 to 1.
  double fraction(double value) const;

  std::vector<tick> ticks() const;

  /// `value` with the axis's unit.
  std::string label(double value) const;

 private:
  double position(double value) const;
  std::string tick_label(double value) const;

  axis kind_;
  double low_ = 0;  // These three are logarithms on a log axis.
  double high_ = 1;
  double step_ = 1;
};

}  // namespace yoke::support
