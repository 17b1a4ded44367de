// Failures, as the numbers that CUDA's and NVML's functions return.
#pragma once

#include <exception>

namespace yoke::remote {

/// The runtime's codes have the driver's numbers.
struct status_error : std::exception {
  explicit status_error(int code) : status(code) {}
  int status;
};

inline void check(int status) {
  if (status != 0) throw status_error(status);
}

inline void require(bool condition, int status = 1 /* invalid value */) {
  if (!condition) throw status_error(status);
}

/// Runs `attempt`, and returns its status.
template <class F>
int status_of(F&& attempt) {
  try {
    attempt();
    return 0;
  } catch (const status_error& failure) {
    return failure.status;
  }
}

}  // namespace yoke::remote
