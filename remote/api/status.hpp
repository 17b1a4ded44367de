// Failures, as the numbers that NVIDIA's functions return.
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

/// Marks a status as a maths library's own, and not CUDA's.
inline constexpr int from_library = 1 << 20;

constexpr int library_status(int status) { return status == 0 ? 0 : status | from_library; }

/// What later calls, of any library, fail with after a one-way call has failed.
constexpr int lasting_status(int status) { return (status & from_library) != 0 ? 999 /* unknown */ : status; }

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
