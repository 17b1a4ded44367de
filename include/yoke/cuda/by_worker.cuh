// The GPU's for_each_worker: threads that stay resident, and take their block's indices as they finish
// others.
#pragma once

#include <algorithm>
#include <cstdint>

#include "yoke/cuda/by_index.cuh"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

/// A thread's way to the indices of its block.
struct index_queue {
  static constexpr std::size_t lanes = 1;

  std::size_t first;
  unsigned count;

  __device__ static unsigned* claimed() { return on_gpu::shared_array<unsigned, 1>(); }

  __device__ bool pop(std::size_t& index) const {
    const unsigned taken = atomicAdd(claimed(), 1U);
    index = first + taken;
    return taken < count;
  }

  __device__ static bool any(bool condition) { return __any_sync(whole_warp, condition) != 0; }

  template <class F>
  __device__ static void each_lane(const F& f) {
    f(std::size_t{0});
  }
};

/// An array as the whole grid uses it.
template <class Array>
struct grid_array {
  Array array;

  grid_array(const Array& bound, piece& /*part*/, std::size_t& /*shared_bytes*/) : array(bound) {}
  [[nodiscard]] __device__ Array open() const { return array; }
  void finish(piece& /*part*/) const {}
};

/// Shared memory has an instruction to add 32 bits, but only a loop of exchanges for 64. The sum is whole
/// once every thread has added.
__device__ inline void add_by_halves(unsigned* halves, std::uint64_t x) {
  atomicAdd(halves + 1, static_cast<unsigned>((x + atomicAdd(halves, static_cast<unsigned>(x))) >> 32));
}

/// As `combiner`, but it holds nothing back: a worker can keep its own totals, and registers are scarce.
template <class T, class Op>
class direct_combiner : public combining<direct_combiner<T, Op>, T, Op> {
 public:
  /// `offset` is that of the block's copy in shared memory, or `no_index`.
  __device__ direct_combiner(T* data, std::size_t count, std::size_t offset)
      : data_(data), count_(count), offset_(offset) {}

  [[nodiscard]] __device__ std::size_t size() const { return count_; }

  /// Makes the block's copy, if it has one. Every thread of the block calls this, and later `close`.
  __device__ direct_combiner open() const {
    if (offset_ != no_index) {
      for (unsigned j = threadIdx.x; j < count_; j += block_size) own()[j] = empty_tally<T, Op>;
      __syncthreads();
    }
    return *this;
  }
  __device__ direct_combiner at(std::size_t /*lane*/) const { return *this; }
  __device__ void close() const {
    if (offset_ == no_index) return;
    __syncthreads();
    for (unsigned j = threadIdx.x; j < count_; j += block_size) {
      if (own()[j] != empty_tally<T, Op>) detail::atomic_apply<Op>(data_ + j, own()[j]);
    }
  }

 private:
  friend combining<direct_combiner, T, Op>;

  __device__ T* own() const { return reinterpret_cast<T*>(dynamic_shared() + offset_); }

  // Two calls, so that each knows its kind of memory. An atomic on an unknown kind waits for a reply.
  __device__ void put(std::size_t j, T x) const {
    if (offset_ == no_index) {
      detail::atomic_apply<Op>(data_ + j, x);
    } else if constexpr (std::is_same_v<Op, plus> && std::is_integral_v<T> && sizeof(T) == 8) {
      on_gpu::add_by_halves(reinterpret_cast<unsigned*>(own() + j), static_cast<std::uint64_t>(x));
    } else {
      detail::atomic_apply<Op>(own() + j, x);
    }
  }

  T* data_;
  std::size_t count_;
  std::size_t offset_;
};

/// Adds up `count` copies of an array into `data`, and leaves them zero.
template <class T>
__global__ void merge_copies_kernel(T* data, std::size_t size, T* copies, std::size_t stride,
                                    unsigned count) {
  const std::size_t j = thread_index();
  if (j >= size) return;
  T total{};
  for (unsigned copy = 0; copy < count; ++copy) {
    total += copies[copy * stride + j];
    copies[copy * stride + j] = T{};
  }
  data[j] += total;
}

/// Atomics on one cache line take turns, so a few busy elements would hold up the whole GPU. A sum that is
/// too long for shared memory is therefore spread over as many copies as stay in the cache.
template <class T, class Op>
struct grid_array<bound_array<T, combiner<T, Op>, Op>> {
  static constexpr std::size_t cached_bytes = std::size_t{14} << 20;
  static constexpr std::size_t most_copies = 32;

  block_array<bound_array<T, combiner<T, Op>, Op>> block;
  T* copies = nullptr;
  std::size_t stride = 0;
  unsigned count = 0;

  grid_array(const bound_array<T, combiner<T, Op>, Op>& bound, piece& part, std::size_t& shared_bytes)
      : block(bound, shared_bytes) {
    if (!std::is_same_v<Op, plus> || block.offset != no_index || bound.size == 0) return;
    stride = round_up(bound.size, warp_size);
    const std::size_t fit = std::min(most_copies, cached_bytes / (stride * sizeof(T)));
    if (fit < 2) return;
    count = static_cast<unsigned>(fit);
    copies = part.zeros.take<T>(stride * count);
  }

  [[nodiscard]] __device__ auto open() const {
    T* const target = count == 0 ? block.data : copies + blockIdx.x % count * stride;
    return direct_combiner<T, Op>{target, block.size, block.offset}.open();
  }

  void finish(piece& part) const {
    if (count == 0) return;
    on_gpu::launch(part, merge_copies_kernel<T>, {divide_up(block.size, block_size)}, block.data, block.size,
                   copies, stride, count);
  }
};

template <class F, class... Open>
__device__ __forceinline__ void run_worker(const index_queue& queue, const F& f, Open... open) {
  f(queue, open.at(0)...);
  (open.close(), ...);
}

/// 1,024 threads, which every GPU has room for, with 64 registers each.
inline constexpr unsigned resident_blocks = 4;

template <class F, class... Array>
__global__ void __launch_bounds__(block_size, resident_blocks)
    by_worker_kernel(std::size_t begin, std::size_t length, F f, grid_array<Array>... arrays) {
  const std::size_t first = length * blockIdx.x / gridDim.x;
  const std::size_t last = length * (blockIdx.x + 1) / gridDim.x;
  if (threadIdx.x == 0) *index_queue::claimed() = 0;
  __syncthreads();
  on_gpu::run_worker({begin + first, static_cast<unsigned>(last - first)}, f, arrays.open()...);
}

struct by_worker : kernel {
  template <class F, class... Array>
  static void run(piece& part, const F& f, const Array&... arrays) {
    // Few indices are spread over every multiprocessor, but leave room there for other calls.
    const auto across = static_cast<std::size_t>(part.multiprocessors);
    const std::size_t fewest = std::min(divide_up(part.length(), warp_size), across);
    grid_shape grid{std::clamp(divide_up(part.length(), block_size), fewest, across * resident_blocks)};
    // In braces, so that the arrays take their room in order.
    const tuple<grid_array<Array>...> placed{grid_array<Array>(arrays, part, grid.shared_bytes)...};
    placed.apply([&](const grid_array<Array>&... each) {
      on_gpu::launch(part, by_worker_kernel<F, Array...>, grid, part.of.first + part.begin, part.length(), f,
                     each...);
      (each.finish(part), ...);
    });
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
