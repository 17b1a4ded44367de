// How a buffer's host copy gets to and from GPUs.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>

#include "gpu.hpp"
#include "memory/intervals.hpp"

namespace yoke::detail {

/// A block is staged at first. Pinning it costs about as much as a few crossings, so it is pinned, for one
/// GPU, once it has made that many. Every member is safe from any thread.
class host_link {
 public:
  /// Only a block from `take_host_block` is `owned`; any other is always staged.
  host_link(std::byte* block, std::size_t capacity, bool owned)
      : block_(block), capacity_(capacity), owned_(owned) {}

  /// `part` of the block to or from the same part of `copy`, which is on GPU `place`. An upload that is
  /// `for_queued` work need not have finished.
  void upload(int place, std::byte* copy, const interval& part, bool for_queued);
  void download(gpu_device& device, int place, const std::byte* copy, const interval& part);

  /// For a write in `place`: waits until no upload to another place is still reading the block.
  void await_uploads(int place);

 private:
  /// Counts a crossing, and returns the pin for `place`, if there is one.
  pinned_block* crossing(gpu_device& device, int place, std::size_t bytes);

  std::byte* block_;
  std::size_t capacity_;
  bool owned_;
  std::mutex mutex_;
  std::size_t crossed_ = 0;
  int pinned_for_ = host_place;  ///< Or tried for.
  std::shared_ptr<pinned_block> pin_;
};

}  // namespace yoke::detail
