// How a kernel reports bad data, such as an index out of range, on either device.
#pragma once

#include "yoke/detail/config.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail {

/// Host memory that a GPU writes, and that the executor reads after each wait.
struct fault_record {
  const char* cause;
  origin from;
};

struct fault_line {
  const char* cause = nullptr;  ///< A string literal; a GPU only copies its address.
  fault_record* record = nullptr;
  origin from{};

  /// Throws on the CPU. On a GPU it returns, and the next wait throws.
  YOKE_DETAIL_INLINE void raise() const {
#ifdef __CUDA_ARCH__
    *record = {cause, from};
#else
    fail(cause);
#endif
  }
};

}  // namespace yoke::detail
