// One sensor's samples, added up. It reads neither the sensor nor a clock.
#pragma once

#include <string>

#include "meter/sensor.hpp"

namespace yoke::detail {

class tally {
 public:
  explicit tally(const sensor& source) : source_(&source), result_(source.about) {}

  const sensor& source() const { return *source_; }
  bool works() const { return result_.problem.empty(); }

  /// Whether it is a counter that moves too seldom to ignore, as a GPU's does.
  bool coarse() const { return source_->counter && source_->step >= 0.01; }

  /// The value last given: a counter's joules, or else watts.
  double last() const { return last_; }

  /// Whether it has seen any energy used.
  bool moved() const { return joules_ > 0; }

  /// Forgets the earlier samples.
  void start(double time, double value);
  void start_at_last() { start(last_time_, last_); }

  void add(double time, double value);

  /// Ends its use, for that reason.
  void fail(std::string problem);

  /// Keeps a remark, unless it has had one already.
  void remark(std::string text);

  /// Adds to the trace the power since the last point, or else `watts`.
  void plot(double seconds);
  void plot(double seconds, double watts) { result_.trace.push_back({seconds, watts}); }

  /// The account of a region of that length, which lies within the samples.
  energy_reading reading(double seconds) const;

 private:
  const sensor* source_;
  energy_reading result_;
  std::string remark_;
  double first_time_ = 0;
  double last_time_ = 0;
  double last_ = 0;
  double joules_ = 0;
  double plotted_time_ = 0;
  double plotted_joules_ = 0;
};

}  // namespace yoke::detail
