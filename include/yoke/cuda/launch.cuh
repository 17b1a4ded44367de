// What all GPU kernels share: launching, and moving any element between the threads of a warp.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "yoke/cpu/team.hpp"
#include "yoke/cuda/piece.hpp"
#include "yoke/detail/cursor.hpp"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFF;
inline constexpr unsigned block_size = 256;

/// A kernel in these headers takes any portable arguments.
struct kernel {
  template <class... Argument>
  static constexpr bool accepts = true;
};

struct grid_shape {
  std::size_t blocks;
  unsigned threads = block_size;
  std::size_t shared_bytes = 0;
};

/// Queues a kernel. In a rehearsal, throws if the GPU cannot load it.
// nvcc's launch stubs spell a kernel's template arguments as they were first written, and a view's member
// type would drag in a host lambda. So element types reach kernels inside a class template, or by deduction.
template <class... Parameter>
void launch(const piece& part, void (*code)(Parameter...), grid_shape grid,
            std::type_identity_t<Parameter>... arguments) {
  const void* const entry = reinterpret_cast<const void*>(code);
  if (part.rehearsal) {
    if (is_loaded(part, entry)) return;
    cudaFuncAttributes attributes{};
    check_cuda(cudaFuncGetAttributes(&attributes, entry));
    note_loaded(part, entry);
  } else if (grid.blocks != 0) {
    void* pointers[] = {const_cast<void*>(static_cast<const void*>(&arguments))...};
    check_cuda(cudaLaunchKernel(entry, dim3(static_cast<unsigned>(grid.blocks)), dim3(grid.threads), pointers,
                                grid.shared_bytes, part.stream));
  }
}

/// A launch bound of up to 1,536 resident threads, which GPUs before sm_80 have no room for.
__host__ __device__ constexpr unsigned if_roomy([[maybe_unused]] unsigned blocks) {
#if __CUDA_ARCH__ >= 800
  return blocks;
#else
  return 1;
#endif
}

/// The top half of a word of `piece::tags`.
__host__ __device__ constexpr std::uint32_t tag_of(std::uint32_t epoch, bool flag) {
  return epoch << 1 | (flag ? 1 : 0);
}

/// Lets one kernel of a call stop the next.
struct veto {
  const std::uint64_t* word;
  std::uint32_t epoch;

  explicit veto(const piece& part) : word(part.veto), epoch(part.epoch) {}
  [[nodiscard]] __device__ bool cast() const { return word != nullptr && *word >> 33 == epoch; }
};

__device__ inline unsigned lane_index() { return threadIdx.x % warp_size; }
__device__ inline unsigned warp_index() { return threadIdx.x / warp_size; }
__device__ inline std::size_t thread_index() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

/// Indices for each thread of a kernel that streams through memory, so that more loads are in flight.
inline constexpr unsigned stream_items = 4;

/// One until the GPU is full, in case the function is heavy.
inline unsigned items_for(const piece& part) {
  const std::size_t resident_threads = std::size_t{2048} * part.multiprocessors;
  return part.length() > 2 * resident_threads ? stream_items : 1;
}

/// Starts a load early where a store before it, which might alias it, keeps the compiler from doing so.
__device__ inline void prefetch(const void* element) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(element)));
}

/// `ahead(i)` for all but the first of this thread's `items` indices, and then `body(i)` for each.
template <class Ahead, class Body>
__device__ __forceinline__ void for_items(std::size_t begin, std::size_t end, unsigned items,
                                          const Ahead& ahead, const Body& body) {
  const std::size_t first = begin + std::size_t{blockIdx.x} * block_size * items + threadIdx.x;
  if (items == stream_items && first + (stream_items - 1) * block_size < end) {
#pragma unroll
    for (unsigned k = 1; k < stream_items; ++k) ahead(first + k * block_size);
  }
#pragma unroll 1
  for (std::size_t k = 0, i = first; k < items && i < end; ++k, i += block_size) body(i);
}

/// Selects the copy of a loop over rows that has no bounds to check.
template <bool Whole>
struct whole_rows {
  static constexpr bool value = Whole;
};

/// `i`, or the last index before `end`. Loads that are clamped, not skipped, can all be in flight at once.
__device__ inline std::size_t clamped(std::size_t i, std::size_t end) { return i < end ? i : end - 1; }

template <class T>
inline constexpr int words_in = (sizeof(T) + 3) / 4;

/// `x` as another thread of the warp has it, a word at a time.
template <class T, class Exchange>
__device__ __forceinline__ T shuffled(T x, Exchange exchange) {
  std::uint32_t words[words_in<T>] = {};
  memcpy(words, &x, sizeof(T));
#pragma unroll
  for (int w = 0; w < words_in<T>; ++w) words[w] = exchange(words[w]);
  memcpy(&x, words, sizeof(T));
  return x;
}
template <class T>
__device__ __forceinline__ T from_above(const T& x, unsigned by) {
  return on_gpu::shuffled(x, [by](std::uint32_t word) { return __shfl_down_sync(whole_warp, word, by); });
}
template <class T>
__device__ __forceinline__ T from_below(const T& x, unsigned by) {
  return on_gpu::shuffled(x, [by](std::uint32_t word) { return __shfl_up_sync(whole_warp, word, by); });
}
template <class T>
__device__ __forceinline__ T from_lane(const T& x, unsigned lane) {
  return on_gpu::shuffled(
      x, [lane](std::uint32_t word) { return __shfl_sync(whole_warp, word, static_cast<int>(lane)); });
}

/// `Count` elements of shared memory, with no constructor run. `Name` tells two arrays of one type apart.
template <class T, int Count, int Name = 0>
__device__ __forceinline__ T* shared_array() {
  alignas(T) __shared__ unsigned char bytes[sizeof(T) * Count];
  return reinterpret_cast<T*>(bytes);
}

/// A pointer to structs that a thread stores in several words. Stores of a warp that fill only parts of each
/// sector take up to ten times as long, so such elements leave through shared memory.
template <class Cursor>
inline constexpr bool in_words = false;
template <class T>
inline constexpr bool in_words<T*> = sizeof(T) > alignof(T) && sizeof(T) <= 128;

/// The threads of a group copy `count` elements together, each taking every `group`-th word.
template <class T>
__device__ __forceinline__ void copy_words(const T* from, unsigned count, T* to, unsigned group) {
  using word = unsigned_of_size<(alignof(T) < 8 ? alignof(T) : 8)>;
  for (unsigned j = threadIdx.x % group; j < count * (sizeof(T) / sizeof(word)); j += group)
    reinterpret_cast<word*>(to)[j] = reinterpret_cast<const word*>(from)[j];
}

/// The shared memory that the launch asked for.
__device__ inline unsigned char* dynamic_shared() {
  extern __shared__ __align__(16) unsigned char yoke_dynamic_shared[];
  return yoke_dynamic_shared;
}

/// Whether this block is the last of its grid to get here, and so sees what the others wrote before.
/// `arrived` starts and ends at zero.
__device__ inline bool last_to_arrive(unsigned* arrived) {
  __shared__ bool last;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    last = atomicInc(arrived, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  return last;
}

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
