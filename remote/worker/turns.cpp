#include "worker/turns.hpp"

namespace yoke::remote {

bool turns::offer(bool urgent) {
  constexpr int most_threads = 1024;
  const std::lock_guard lock(mutex_);
  taken_ = false;
  urgent_ = urgent;
  ++offers_;
  if (standing_by_ == 0 && threads_ < most_threads) {
    ++threads_;
    ++standing_by_;
    return true;
  }
  if (urgent || asleep_ == standing_by_) offered_.notify_one();
  return false;
}

void turns::take_back() {
  std::unique_lock lock(mutex_);
  if (!taken_) {
    taken_ = true;
    return;
  }
  ++standing_by_;
  wait_for_turn(lock);
}

void turns::stand_by() {
  std::unique_lock lock(mutex_);
  wait_for_turn(lock);
}

void turns::wait_for_turn(std::unique_lock<std::mutex>& lock) {
  constexpr int ticks_before_sleep = 20;
  for (int quiet_ticks = 0; taken_ || (!urgent_ && quiet_ticks == 0);) {
    const std::uint64_t seen = offers_;
    if (quiet_ticks < ticks_before_sleep) {
      offered_.wait_for(lock, std::chrono::milliseconds(1));
    } else {
      ++asleep_;
      offered_.wait(lock);
      --asleep_;
    }
    quiet_ticks = offers_ == seen ? quiet_ticks + 1 : 0;
  }
  taken_ = true;
  --standing_by_;
}

}  // namespace yoke::remote
