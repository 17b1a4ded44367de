// One GPU's memory, ordered on Yoke's stream. The GPU's context must be current.
#pragma once

#include <atomic>
#include <cstddef>

#include "cuda/driver.hpp"

namespace yoke::detail {

/// Yoke's work goes on the legacy default stream, so that it comes after whatever a plain CUDA or Thrust
/// program did.
inline cudaStream_t own_stream() { return cudaStreamLegacy; }

class memory_pool {
 public:
  /// `cap` is YOKE_GPU_MEMORY.
  memory_pool(int device, std::size_t cap);

  /// Throws `gpu_refusal` past the cap or if the GPU is full.
  void* allocate(std::size_t bytes);
  /// `on_gpu` is false when only the books can be kept, because the GPU is gone.
  void release(void* memory, std::size_t bytes, bool on_gpu = true) noexcept;
  /// Gives back to the driver what is free.
  void trim();

  /// What the GPU has free, or this pool has, within the cap.
  [[nodiscard]] std::size_t room() const;
  [[nodiscard]] std::size_t cap() const { return cap_; }

 private:
  cudaMemPool_t pool_ = nullptr;
  std::size_t cap_;
  std::atomic<std::size_t> held_{0};
};

/// Memory that is kept from call to call, and grows when one needs more.
class cached_block {
 public:
  /// New memory is zeroed if `zeroed`.
  cached_block(memory_pool& pool, bool zeroed) : pool_(pool), zeroed_(zeroed) {}

  /// The contents are lost if it has to grow.
  void ensure(std::size_t bytes);
  /// Frees it if it is larger than `bytes`.
  void shrink(std::size_t bytes = 0) noexcept;

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  memory_pool& pool_;
  bool zeroed_;
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace yoke::detail
