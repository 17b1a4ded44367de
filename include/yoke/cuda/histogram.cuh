// The GPU's histogram. Blocks count in shared memory where the bins fit, and add to 64-bit totals.
#pragma once

#include "yoke/cuda/launch.cuh"
#include "yoke/detail/bins.hpp"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

inline constexpr unsigned histogram_threads = 512;
inline constexpr unsigned histogram_items = 8;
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
__global__ void __launch_bounds__(histogram_threads)
    histogram_kernel(std::size_t begin, std::size_t end, In in, Bins bins, bin_total* totals,
                     unsigned* arrived, bool alone, Counts counts) {
  auto* const own = reinterpret_cast<unsigned*>(dynamic_shared());
  const bool fits = bins.count <= shared_bins;
  const unsigned held = fits ? bins.count : 0;
  for (unsigned j = threadIdx.x; j < held; j += histogram_threads) own[j] = 0;
  __syncthreads();

  const auto bin_of = [&](std::size_t i) {
    std::int32_t bin = bins.count;
    detail::visit(in, i, bin_into<Bins>{bins, bin});
    return bin;
  };
  const auto count = [&](std::int32_t bin) {
    if (bin == bins.count) return;
    if (fits) {
      atomicAdd(own + bin, 1U);
    } else {
      atomicAdd(totals + bin, bin_total{1});
    }
  };
  const std::size_t step = std::size_t{gridDim.x} * histogram_threads;
  for (std::size_t i = begin + thread_index(); i < end; i += histogram_items * step) {
    std::int32_t found[histogram_items];
#pragma unroll
    for (unsigned k = 0; k < histogram_items; ++k) found[k] = bin_of(clamped(i + k * step, end));
#pragma unroll
    for (unsigned k = 0; k < histogram_items; ++k) count(i + k * step < end ? found[k] : bins.count);
  }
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
    const std::size_t blocks =
        std::clamp<std::size_t>(divide_up(part.length(), histogram_threads * histogram_items), 1,
                                blocks_that_merge(part, size * sizeof(unsigned)));
    const bool alone = fits && blocks == 1 && part.length() == part.total;
    on_gpu::launch(part, histogram_kernel<In, Bins, Counts>,
                   {blocks, histogram_threads, fits ? size * sizeof(unsigned) : 0}, part.begin, part.end, in,
                   bins, totals, fits && part.last() && !alone ? arrived : nullptr, alone, counts);
    if (!fits && (part.last() || part.rehearsal)) {
      on_gpu::launch(part, hand_over_kernel<Counts>, {divide_up(size, block_size)}, totals, size, counts);
    }
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
