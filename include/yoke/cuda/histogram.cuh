// The GPU's histogram. Blocks count in shared memory where the bins fit, and add to 64-bit totals.
#pragma once

#include "yoke/cuda/launch.cuh"
#include "yoke/detail/bins.hpp"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

inline constexpr unsigned histogram_threads = 512;
inline constexpr unsigned histogram_items = 8;
inline constexpr std::size_t histogram_tile = histogram_threads * histogram_items;
inline constexpr unsigned histogram_blocks = 3;  // On each multiprocessor.
inline constexpr std::int32_t shared_bins = 11 * 1024;

using bin_total = unsigned long long;  // NOLINT(google-runtime-int): atomicAdd's type

/// Moves every `step`-th total to the user's counts, leaving zero.
template <class Counts>
__device__ void hand_over(bin_total* totals, std::size_t first, std::size_t step, std::size_t size,
                          const Counts& counts) {
  for (std::size_t j = first; j < size; j += step) {
    detail::store(counts, j, totals[j]);
    totals[j] = 0;
  }
}

template <class Counts>
__global__ void hand_over_kernel(bin_total* totals, std::size_t size, Counts counts) {
  on_gpu::hand_over(totals, thread_index(), size, size, counts);
}

/// The last block hands over if there is an `arrived`; a block that is `alone` needs no totals.
template <class In, class Bins, class Counts>
__global__ void __launch_bounds__(histogram_threads, if_roomy(histogram_blocks))
    histogram_kernel(std::size_t begin, std::size_t end, In in, Bins bins, bin_total* totals,
                     unsigned* arrived, bool alone, Counts counts) {
  auto* const own = reinterpret_cast<unsigned*>(dynamic_shared());
  const bool fits = bins.count <= shared_bins;
  const unsigned held = fits ? bins.count : 0;
  for (unsigned j = threadIdx.x; j < held; j += histogram_threads) own[j] = 0;
  __syncthreads();

  const auto count_tile = [&](std::size_t first, unsigned length, auto whole) {
    std::int32_t found[histogram_items];
#pragma unroll
    for (unsigned k = 0; k < histogram_items; ++k) {
      const unsigned j = k * histogram_threads + threadIdx.x;
      found[k] = bins.count;
      const std::size_t i =
          whole.value ? first + threadIdx.x + k * histogram_threads : first + min(j, length - 1);
      detail::visit(in, i, bin_into<Bins>{bins, found[k]});
      if (!whole.value && j >= length) found[k] = bins.count;
    }
    if (fits) {
#pragma unroll
      for (const std::int32_t bin : found) atomicAdd(own + bin, 1U);  // Outsiders have a bin too.
    } else {
#pragma unroll
      for (const std::int32_t bin : found) {
        if (bin != bins.count) atomicAdd(totals + bin, bin_total{1});
      }
    }
  };
  std::size_t first = begin + blockIdx.x * histogram_tile;
  for (; first + histogram_tile <= end; first += gridDim.x * histogram_tile) {
    count_tile(first, histogram_tile, whole_rows<true>{});
  }
  if (first < end) count_tile(first, static_cast<unsigned>(end - first), whole_rows<false>{});
  __syncthreads();

  for (unsigned j = threadIdx.x; j < held; j += histogram_threads) {
    if (alone) {
      detail::store(counts, j, own[j]);
    } else if (own[j] != 0) {
      atomicAdd(totals + j, bin_total{own[j]});
    }
  }
  if (arrived != nullptr && last_to_arrive(arrived))
    on_gpu::hand_over(totals, threadIdx.x, histogram_threads, held, counts);
}

struct histogram : kernel {
  template <class In, class Bins, class Counts>
  static void run(piece& part, const In& in, const Bins& bins, const Counts& counts) {
    const auto size = static_cast<std::size_t>(bins.count);
    const bool fits = bins.count <= shared_bins;
    auto* const totals = part.zeros.take<bin_total>(size);
    auto* const arrived = part.zeros.take<unsigned>();
    // One wave of blocks, since each ends by adding to every total.
    const std::size_t blocks = std::clamp<std::size_t>(divide_up(part.length(), histogram_tile), 1,
                                                       histogram_blocks * part.multiprocessors);
    const bool alone = fits && blocks == 1 && part.length() == part.total;
    on_gpu::launch(part, histogram_kernel<In, Bins, Counts>,
                   {blocks, histogram_threads, fits ? (size + 1) * sizeof(unsigned) : 0}, part.begin,
                   part.end, in, bins, totals, fits && part.last() && !alone ? arrived : nullptr, alone,
                   counts);
    if (!fits && (part.last() || part.rehearsal)) {
      on_gpu::launch(part, hand_over_kernel<Counts>, {divide_up(size, block_size)}, totals, size, counts);
    }
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
