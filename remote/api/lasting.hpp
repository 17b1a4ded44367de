// State that lasts as long as the process.
#pragma once

#include <mutex>

namespace yoke::remote {

/// Never destroyed, since threads and the destructors of a program's globals may still use it.
template <class T>
T& lasting() {
  static T* const only = new T;
  return *only;
}

/// The lasting `T`, locked while this lives.
template <class T>
class locked {
 public:
  T* operator->() const { return &state_.value; }
  T& operator*() const { return state_.value; }

 private:
  struct guarded {
    std::mutex mutex;
    T value;
  };

  guarded& state_ = lasting<guarded>();
  std::lock_guard<std::mutex> lock_{state_.mutex};
};

}  // namespace yoke::remote
