// What a meter does, for any sensors.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "meter/tally.hpp"

namespace yoke::detail {

/// Reads the sensors at each end of a region, and in between only those that would otherwise lose energy:
/// counters that wrap, and powers. So a GPU's counter, which is slow to read, costs the region nothing.
class recording {
 public:
  /// The sensors must outlive it.
  recording(const std::vector<sensor>& sensors, meter_options options);
  recording(const recording&) = delete;
  recording& operator=(const recording&) = delete;
  ~recording();

  measurement read();

 private:
  void poll_until_stopped();
  void poll(bool plot);

  meter_options options_;
  std::vector<tally> tallies_;
  double start_ = 0;
  std::mutex mutex_;
  std::condition_variable stop_asked_;
  bool stopping_ = false;
  std::thread poller_;
};

}  // namespace yoke::detail
