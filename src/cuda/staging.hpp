// Host memory to and from a GPU, a piece at a time through pinned buffers. All threads copy one piece while
// the link and the GPU work on others. Yoke never pins the user's memory, but what is pinned already needs no
// buffer.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>

#include "cuda/pool.hpp"

namespace yoke::detail {

/// A host array on its way through.
struct streamed_array {
  std::byte* host = nullptr;
  std::size_t element = 1;
  usage use;
  std::size_t lead = 0;  ///< Elements before those of index 0: the halo of a slice.
  bool goes_in = false;
  bool comes_out = false;
  std::byte* resident = nullptr;  ///< The whole array on the GPU, if it has a place there.
  bool direct = false;            ///< It is pinned, and the GPU copies it itself; set by `reserve`.
  std::size_t offset = 0;         ///< In a slot.
  std::byte* origin = nullptr;    ///< For the piece being launched, where element 0 would be on the GPU.
};

/// Arrays with footprints over `n` indices, and the kernels between them.
struct pipeline {
  std::span<streamed_array> arrays;
  std::size_t n = 0;
  std::size_t length = 0;  ///< Of a piece; set by `reserve`.
  cudaStream_t stream = nullptr;
  /// Queues one piece, given the elements appended before it. May be empty.
  std::function<void(std::size_t begin, std::size_t end, std::size_t appended)> launch;
  const volatile std::size_t* appended = nullptr;  ///< Where kernels that append count.
};

class staging {
 public:
  explicit staging(memory_pool& pool);

  /// Chooses the pieces, which start on multiples of `grain` (0 for one piece), and gets the buffers. Throws
  /// `gpu_refusal` if it cannot.
  void reserve(pipeline& work, std::size_t grain);
  /// Returns when all is back in host memory.
  void run(const pipeline& work);

  /// The least seconds, of a few tries, to copy between pinned memory and the GPU and wait for it.
  double time_copy(cudaMemcpyKind direction, std::size_t bytes);

  void release_on_gpu() noexcept { on_gpu_.shrink(); }
  void release_pinned() noexcept;

 private:
  static constexpr std::size_t slots = 3;

  struct slot {
    cudaEvent_t uploaded = nullptr;
    cudaEvent_t computed = nullptr;
    cudaEvent_t downloaded = nullptr;
  };
  class pass;

  /// Places the arrays in slots for pieces of `work.length`.
  void lay_out(const pipeline& work);
  void ensure_pinned(std::size_t bytes);

  memory_pool& pool_;
  cached_block on_gpu_;
  std::byte* pinned_ = nullptr;
  std::size_t pinned_bytes_ = 0;
  std::size_t slot_bytes_ = 0;
  cudaStream_t up_ = nullptr;
  cudaStream_t down_ = nullptr;
  std::array<slot, slots> slots_;
};

}  // namespace yoke::detail
