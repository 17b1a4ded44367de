// The supervisor holds the key and never waits, so a worker looks at the GPUs for it.
#pragma once

#include <vector>

#include "server/gpus.hpp"
#include "server/spawn.hpp"

namespace yoke::remote {

/// Its process starts when a survey is first wanted, and ends after a minute in which none was.
class surveyor {
 public:
  surveyor(std::string program, const worker_orders& orders);
  surveyor(const surveyor&) = delete;
  surveyor& operator=(const surveyor&) = delete;
  ~surveyor() { stop(); }

  /// Begins a survey unless one is under way or has just arrived. True if it did.
  bool ask_if_due();
  /// True if a survey has arrived, or has failed. It is due when `socket` is readable, and at `deadline`.
  bool tend();
  /// Forgets its processes that have ended.
  void reap();
  /// Ends its process, until a survey is next wanted.
  void stop();

  [[nodiscard]] const gpu_survey& last() const { return last_; }
  [[nodiscard]] bool is_recent() const;
  [[nodiscard]] int socket() const { return worker_.control.get(); }
  [[nodiscard]] steady::time_point deadline() const;

 private:
  void fail(const std::string& why);

  std::string program_;
  worker_orders orders_;
  spawned worker_;
  std::vector<pid_t> stopped_;
  bool under_way_ = false;
  steady::time_point asked_;
  steady::time_point arrived_ = steady::time_point::min();
  gpu_survey last_;
};

}  // namespace yoke::remote
