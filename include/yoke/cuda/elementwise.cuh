// GPU kernels in which each index stands alone.
#pragma once

#include "yoke/cuda/launch.cuh"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

/// `out[i] = x`, where each thread of the warp has the index after its neighbour's, as far as `end`.
template <class Out, class X>
__device__ __forceinline__ void store_in_row(const Out& out, std::size_t i, [[maybe_unused]] std::size_t end,
                                             const X& x) {
  if constexpr (in_words<Out>) {
    const std::size_t first = i - lane_index();
    if (first + warp_size <= end) {
      const Out row = shared_array<std::remove_pointer_t<Out>, block_size>() + warp_index() * warp_size;
      detail::store(row, lane_index(), x);
      __syncwarp();
      on_gpu::copy_words(row, warp_size, out + first, warp_size);
      __syncwarp();
      return;
    }
  }
  detail::store(out, i, x);
}

template <class In, class Out>
__global__ void __launch_bounds__(block_size)
    map_kernel(std::size_t begin, std::size_t end, unsigned items, veto stop, In in, Out out) {
  if (stop.cast()) return;
  const std::size_t first = begin + std::size_t{blockIdx.x} * block_size * items + threadIdx.x;
  const std::size_t last_of_warp = first - lane_index() + warp_size - 1;
  if (items == stream_items && last_of_warp + (stream_items - 1) * block_size < end) {
    raw<value_of_t<decltype(in[first])>> held[stream_items];
#pragma unroll
    for (unsigned k = 0; k < stream_items; ++k) held[k].value = in[first + k * block_size];
#pragma unroll
    for (unsigned k = 0; k < stream_items; ++k)
      on_gpu::store_in_row(out, first + k * block_size, end, held[k].value);
  } else {
#pragma unroll 1
    for (std::size_t k = 0, i = first; k < items && i < end; ++k, i += block_size) {
      const value_of_t<decltype(in[first])> held = in[i];
      on_gpu::store_in_row(out, i, end, held);
    }
  }
}

struct map : kernel {
  template <class In, class Out>
  static void run(piece& part, const In& in, const Out& out) {
    const unsigned items = items_for(part);
    on_gpu::launch(part, map_kernel<In, Out>, {divide_up(part.length(), std::size_t{block_size} * items)},
                   part.begin, part.end, items, veto(part), in, out);
  }
};

template <class In, class F>
__global__ void __launch_bounds__(block_size)
    each_kernel(std::size_t begin, std::size_t end, unsigned items, In in, F f) {
  const std::size_t first = begin + std::size_t{blockIdx.x} * block_size * items + threadIdx.x;
  if (items == stream_items && first + (stream_items - 1) * block_size < end) {
    // Elements that are a constant apart cannot alias, so the compiler starts all loads before any store.
#pragma unroll
    for (unsigned k = 0; k < stream_items; ++k) detail::visit(in, first + k * block_size, call_on<F>{f});
  } else {
#pragma unroll 1
    for (std::size_t k = 0, i = first; k < items && i < end; ++k, i += block_size)
      detail::visit(in, i, call_on<F>{f});
  }
}

struct each : kernel {
  template <class In, class F>
  static void run(piece& part, const In& in, const F& f) {
    // The function stores for itself, and a thread's bursts of partial sectors would hold up the cache.
    const unsigned items = in_words<In> && sizeof(yielded_t<In>) >= 16 ? 1 : items_for(part);
    on_gpu::launch(part, each_kernel<In, F>, {divide_up(part.length(), std::size_t{block_size} * items)},
                   part.begin, part.end, items, in, f);
  }
};

template <class Condition>
__global__ void __launch_bounds__(block_size)
    check_kernel(Condition condition, std::uint64_t* word, std::uint32_t epoch) {
  bool holds = true;
  for (std::size_t i = thread_index(); i < condition.count; i += std::size_t{gridDim.x} * block_size) {
    holds &= condition.holds(i);
  }
  if (__syncthreads_and(holds) == 0 && threadIdx.x == 0) {
    *word = std::uint64_t{tag_of(epoch, false)} << 32;
    condition.broken.raise();
  }
}

/// `Kernel`, which must heed a veto, once a precondition is found to hold everywhere.
template <class Kernel>
struct checked : kernel {
  template <class Condition, class... Argument>
  static void run(piece& part, const Condition& condition, const Argument&... arguments) {
    auto* const word = part.tags.take<std::uint64_t>();
    const std::size_t blocks =
        std::min<std::size_t>(divide_up(condition.count, block_size), 16 * part.multiprocessors);
    on_gpu::launch(part, check_kernel<Condition>, {blocks}, condition, word, part.epoch);
    part.veto = word;
    Kernel::run(part, arguments...);
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
