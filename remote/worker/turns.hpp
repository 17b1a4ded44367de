// One thread at a time reads and runs the client's calls, which keeps them in order. While that thread is in
// a call that the client waits for, any later call comes from another of the client's threads, so another
// thread here may take its turn.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace yoke::remote {

class turns {
 public:
  /// Lets another thread take the turn: at once if `urgent`, else only after a millisecond or two, which
  /// costs a short wait no system call. Returns whether the caller should start a thread that calls
  /// `stand_by`.
  bool offer(bool urgent);

  /// After `offer`: waits until this thread has the turn again.
  void take_back();

  /// In a new thread: waits until it has the turn.
  void stand_by();

 private:
  void wait_for_turn(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable offered_;
  bool taken_ = true;
  bool urgent_ = false;
  std::uint64_t offers_ = 0;
  int threads_ = 1;
  int standing_by_ = 0;
  int asleep_ = 0;
};

}  // namespace yoke::remote
