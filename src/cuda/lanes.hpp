// Side streams, so that an upload and the calls that use it run beside queued work on other data.
//
// They are blocking streams, so CUDA orders whatever is put on Yoke's own stream after all of them, and all
// of them after it. Only conflicts between lanes are left to find. The GPU's context must be current.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "cuda/pool.hpp"

namespace yoke::detail {

/// Device memory that an operation uses.
struct touch {
  const void* begin;
  std::size_t bytes;
  bool writes;
};

class lanes {
 public:
  /// The stream for an upload. Uploads with no call between them share a lane.
  cudaStream_t for_upload(const touch& target);
  /// The one lane whose work a call depends on; or, having joined, Yoke's own stream.
  cudaStream_t for_call(std::span<const touch> operands);

  /// Makes Yoke's own stream the only one with work to wait for.
  void join();
  /// The same, where something has just been put on that stream.
  void note_joined();
  [[nodiscard]] bool idle() const { return !busy_; }

 private:
  struct lane {
    cudaStream_t stream = nullptr;
    std::vector<touch> touched;  ///< Since the last join.
  };

  /// The lane that conflicts with `operands`, or `otherwise` if none does. Null if several do, or it is full.
  lane* following(std::span<const touch> operands, lane* otherwise);

  std::array<lane, 4> lanes_;
  std::size_t open_ = 0;  ///< The lane for the next upload.
  bool busy_ = false;
  cudaEvent_t joined_ = nullptr;
};

}  // namespace yoke::detail
