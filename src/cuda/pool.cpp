#include "cuda/pool.hpp"

#include <algorithm>
#include <string>

#include "gpu.hpp"

namespace yoke::detail {

memory_pool::memory_pool(int device, std::size_t cap) : cap_(cap) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  check_cuda(cudaMemPoolCreate(&pool_, &properties));
  // Freed memory is kept for the next call only while the pool is under a quarter of the card.
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total));
  std::uint64_t kept = std::min(total / 4, cap);
  check_cuda(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept));
}

void* memory_pool::allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  const auto refuse = [&](const std::string& cause) {
    held_ -= bytes;
    gpu_refusal refusal("out of GPU memory for " + std::to_string(bytes) + " bytes: " + cause);
    refusal.for_memory = true;
    throw gpu_refusal(refusal);
  };
  if (const std::size_t before = held_.fetch_add(bytes); before + bytes > cap_) {
    refuse("Yoke holds " + std::to_string(before) + ", and YOKE_GPU_MEMORY allows " + std::to_string(cap_));
  }
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_, own_stream());
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    refuse("the GPU is full");
  }
  if (status != cudaSuccess) held_ -= bytes;
  check_cuda(status);
  totals.held += bytes;
  return memory;
}

void memory_pool::release(void* memory, std::size_t bytes, bool on_gpu) noexcept {
  if (memory == nullptr) return;
  if (on_gpu && cudaFreeAsync(memory, own_stream()) != cudaSuccess)
    cudaGetLastError();  // The next wait reports it.
  held_ -= bytes;
  totals.held -= bytes;
}

std::size_t memory_pool::room() const {
  std::size_t free = 0;
  std::size_t total = 0;
  std::uint64_t reserved = 0;
  check_cuda(cudaMemGetInfo(&free, &total));
  check_cuda(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemCurrent, &reserved));
  const std::size_t most = std::min(free + reserved, cap_);
  return most - std::min(most, held_.load());
}

void memory_pool::trim() { check_cuda(cudaMemPoolTrimTo(pool_, 0)); }

void cached_block::ensure(std::size_t bytes) {
  if (bytes <= size_) return;
  shrink();
  data_ = pool_.allocate(bytes);
  size_ = bytes;
  if (zeroed_) check_cuda(cudaMemsetAsync(data_, 0, size_, own_stream()));
}

void cached_block::shrink(std::size_t bytes) noexcept {
  if (size_ <= bytes) return;
  pool_.release(data_, size_);
  data_ = nullptr;
  size_ = 0;
}

}  // namespace yoke::detail
