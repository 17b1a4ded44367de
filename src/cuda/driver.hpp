// CUDA's errors and contexts.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <atomic>
#include <cstdint>

#include "yoke/cuda/piece.hpp"

namespace yoke::detail {

/// What `check_cuda` throws.
struct cuda_failure : failure {
  explicit cuda_failure(cudaError_t code) : failure(cudaGetErrorString(code)), status(code) {}
  cudaError_t status;
};

/// CUDA's number for Yoke's GPU `index`. They differ only under YOKE_LOGICAL_GPUS.
int card_of(int index);

/// A GPU's primary context, which the CUDA runtime uses too. Pushing it, unlike cudaSetDevice, leaves nothing
/// behind: in particular no context on whatever device was current.
class primary_context {
 public:
  /// Throws `cuda_failure` if the GPU is full or another process has it to itself.
  explicit primary_context(int index);

  /// Whether the driver is loaded and has this context running. Loads nothing.
  static bool is_active(int index);

  /// Makes the context current while it lives.
  class scope {
   public:
    explicit scope(const primary_context& context);
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;
    ~scope();

    /// False once the program has called cudaDeviceReset, which frees all that Yoke had.
    [[nodiscard]] bool intact() const { return intact_; }

   private:
    bool pushed_ = false;
    bool intact_ = false;
  };

 private:
  int index_;
  CUcontext context_ = nullptr;
  unsigned long long identity_ = 0;  // NOLINT(google-runtime-int): the driver's type
};

/// What `gpu_usage` reports.
struct gpu_totals {
  std::atomic<std::uint64_t> calls;
  std::atomic<std::uint64_t> waits;
  std::atomic<std::uint64_t> uploaded;
  std::atomic<std::uint64_t> downloaded;
  std::atomic<std::uint64_t> held;
};
inline gpu_totals totals{};

}  // namespace yoke::detail
