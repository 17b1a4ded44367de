// Waiting for another thread, where the wait is usually shorter than a system call.
#pragma once

#include <chrono>
#include <thread>

#include "stopwatch.hpp"

namespace yoke::detail {

inline void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Whether `ready()` came true within about `seconds`. After the first microseconds, any other thread that
/// wants this core gets it.
template <class Ready, class Yield = void (*)()>
bool spin_for(double seconds, const Ready& ready, Yield yield = std::this_thread::yield) {
  constexpr int looks_per_clock = 16;
  constexpr double seconds_before_yielding = 30e-6;
  const auto look = [&] {
    for (int k = 0; k < looks_per_clock; ++k, relax()) {
      if (ready()) return true;
    }
    return false;
  };
  if (look()) return true;
  for (const stopwatch waited; !look();) {
    const double so_far = waited.seconds();
    if (so_far > seconds) return false;
    if (so_far > seconds_before_yielding) yield();
  }
  return true;
}

/// Waits until `ready()`, in short sleeps if that takes long.
template <class Ready>
void spin_until(const Ready& ready) {
  constexpr double seconds_before_sleeping = 10e-3;
  if (spin_for(seconds_before_sleeping, ready)) return;
  while (!ready()) std::this_thread::sleep_for(std::chrono::microseconds(50));
}

}  // namespace yoke::detail
