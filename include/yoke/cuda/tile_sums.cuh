// The GPU's sum of each tile, for a sum that other ranks have a part in.
#pragma once

#include "yoke/cuda/launch.cuh"
#include "yoke/detail/fold.hpp"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

template <class In, class A>
__global__ void __launch_bounds__(sum_lanes) tile_sums_kernel(In in, std::size_t n, A* sums) {
  A* const lanes = shared_array<A, sum_lanes>();
  A total = neutral<plus>(A{});
#pragma unroll
  for (std::size_t k = 0; k < sum_tile; k += sum_lanes) {
    const std::size_t i = blockIdx.x * sum_tile + k + threadIdx.x;
    A value = neutral<plus>(A{});
    if (i < n) detail::visit(in, i, assign_to<A>{value});
    total = detail::combine<A>(plus{}, total, value);
  }
  for (unsigned half = sum_lanes / 2; half != 0; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) lanes[threadIdx.x] = total;
    __syncthreads();
    if (threadIdx.x < half) total = detail::combine<A>(plus{}, total, lanes[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = total;
}

struct tile_sums : kernel {
  template <class In, class A>
  static void run(piece& part, const In& in, A* sums) {
    on_gpu::launch(part, tile_sums_kernel<In, A>, {divide_up(part.total, sum_tile), sum_lanes}, in,
                   part.total, sums);
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
