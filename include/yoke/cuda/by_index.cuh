// The GPU's for_each_index.
#pragma once

#include "yoke/accessors.hpp"
#include "yoke/cuda/launch.cuh"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

/// An array as one block uses it.
template <class Array>
struct block_array {
  Array array;

  block_array(const Array& bound, std::size_t& /*shared_bytes*/) : array(bound) {}
  [[nodiscard]] __device__ Array open() const { return array; }
};

/// Each block combines into its own copy in shared memory, if there is room for one.
template <class T, class Op>
struct block_array<bound_array<T, combiner<T, Op>, Op>> {
  static constexpr std::size_t shared_room = std::size_t{24} << 10;  // Leaves room for a full load of blocks.

  T* data;
  std::size_t size;
  std::size_t offset = no_index;

  block_array(const bound_array<T, combiner<T, Op>, Op>& bound, std::size_t& shared_bytes)
      : data(bound.data), size(bound.size) {
    const std::size_t bytes = (size <= warp_size ? size : round_up(size, warp_size)) * sizeof(T);
    if (shared_bytes + bytes > shared_room) return;
    offset = shared_bytes;
    shared_bytes += round_up(bytes, sizeof(double));
  }

  struct opened : open_tally<T, Op> {
    T* data;

    __device__ void close() {
      fold_warp(this->held);
      this->held.flush();
      T* const own = this->held.target;
      if (own == data) return;
      __syncthreads();
      for (unsigned j = threadIdx.x; j < this->size; j += block_size) {
        const T total = own[in_banks(j)];
        if (total != empty_tally<T, Op>) detail::atomic_apply<Op>(data + j, total);
      }
    }
  };

  [[nodiscard]] __device__ opened open() const {
    T* own = data;
    if (offset != no_index) {
      own = reinterpret_cast<T*>(dynamic_shared() + offset);
      for (unsigned j = threadIdx.x; j < size; j += block_size) own[in_banks(j)] = empty_tally<T, Op>;
      __syncthreads();
    }
    return {{{own, nullptr, true, offset != no_index}, size}, data};
  }

  /// Where a warp's threads all hold totals for one element, leaves their total with the first.
  __device__ static void fold_warp(tally<T, Op>& held) {
    const unsigned holders = __ballot_sync(whole_warp, held.element != no_index);
    if (holders == 0) return;
    const std::size_t element = on_gpu::from_lane(held.element, __ffs(static_cast<int>(holders)) - 1);
    if (__all_sync(whole_warp, held.element == element || held.element == no_index) == 0) return;
    for (unsigned half = warp_size / 2; half != 0; half /= 2)
      held.total = Op{}(held.total, on_gpu::from_above(held.total, half));
    held.element = lane_index() == 0 ? element : no_index;
  }
};

template <class Open>
__device__ __forceinline__ void prefetch_footprint([[maybe_unused]] const Open& array,
                                                   [[maybe_unused]] std::size_t i) {
  if constexpr (requires { array.loaded; }) {
    if (array.loaded) prefetch(array.data + i * array.per_index);
  }
}

template <bool Strides, class F, class... Open>
__device__ __forceinline__ void run_indices(std::size_t begin, std::size_t end,
                                            [[maybe_unused]] unsigned items, const F& f, Open... open) {
  if constexpr (Strides) {
    const std::size_t stride = std::size_t{gridDim.x} * block_size;
    for (std::size_t i = begin + thread_index(); i < end; i += stride) f(i, open.at(0)...);
  } else {
    on_gpu::for_items(
        begin, end, items,
        [&]([[maybe_unused]] std::size_t i) { (on_gpu::prefetch_footprint(open, i), ...); },
        [&](std::size_t i) { f(i, open.at(0)...); });
  }
  (open.close(), ...);
}

template <class F, class... Array>
__global__ void __launch_bounds__(block_size)
    by_index_kernel(std::size_t begin, std::size_t end, unsigned items, F f, block_array<Array>... arrays) {
  on_gpu::run_indices<(is_combined<Array> || ...)>(begin, end, items, f, arrays.open()...);
}

/// For too few indices to fill the GPU. Small blocks spread evenly over it, and with few warps to hide
/// latency, a thread does better to spend registers on loading ahead.
inline constexpr unsigned sparse_block_size = 2 * warp_size;

template <class F, class... Array>
__global__ void __launch_bounds__(sparse_block_size, 1)
    sparse_index_kernel(std::size_t begin, std::size_t end, F f, Array... arrays) {
  const std::size_t i = begin + thread_index();
  if (i < end) f(i, arrays.at(0)...);
}

struct by_index : kernel {
  template <class F, class... Array>
  static void run(piece& part, const F& f, const Array&... arrays) {
    if constexpr (!(is_combined<Array> || ...)) {
      // A rehearsal loads both kernels, since a call's last piece may be short.
      if (part.rehearsal || part.length() < std::size_t{2} * block_size * part.multiprocessors) {
        on_gpu::launch(part, sparse_index_kernel<F, Array...>,
                       {divide_up(part.length(), sparse_block_size), sparse_block_size},
                       part.of.first + part.begin, part.of.first + part.end, f, arrays...);
        if (!part.rehearsal) return;
      }
    }
    const unsigned items = (is_combined<Array> || ...) ? 1 : items_for(part);
    grid_shape grid{divide_up(part.length(), std::size_t{block_size} * items)};
    const auto launch_with = [&](const block_array<Array>&... placed) {
      // Each block that combines ends by merging its copies. Only if those are tiny are many waves of blocks
      // cheap.
      const std::size_t most =
          static_cast<std::size_t>(part.multiprocessors) * (grid.shared_bytes <= 64 ? 16 : 8);
      if ((is_combined<Array> || ...)) grid.blocks = std::min(grid.blocks, most);
      on_gpu::launch(part, by_index_kernel<F, Array...>, grid, part.of.first + part.begin,
                     part.of.first + part.end, items, f, placed...);
    };
    launch_with(block_array<Array>(arrays, grid.shared_bytes)...);
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
