// for_each_worker: a function that pulls its indices, for work whose cost varies widely from one to the next.
#pragma once

#include "yoke/by_index.hpp"
#include "yoke/cpu/by_worker.hpp"
#ifdef __CUDACC__
#include "yoke/cuda/by_worker.cuh"
#endif

namespace yoke {
namespace detail {

#ifndef __CUDACC__
namespace on_gpu {
inline namespace without_nvcc {
using by_worker = needs_nvcc;
}  // namespace without_nvcc
}  // namespace on_gpu
#endif

inline constexpr char for_each_worker_name[] = "for_each_worker";

inline namespace YOKE_DETAIL_COMPILER {
using worker_algorithm = over_indices<for_each_worker_name, kernels<on_cpu::by_worker, on_gpu::by_worker>>;
}  // namespace YOKE_DETAIL_COMPILER

}  // namespace detail

inline namespace YOKE_DETAIL_COMPILER {
/// `for_each_worker([policy,] n, f, arrays...)`: `f(queue, accessors...)` on each of a device's threads, with
/// the arrays of `for_each_index`. `f` must take indices until there are none; each below `n` goes to one
/// call.
///
/// - `queue.pop(i)` sets `i` to an index, or returns false.
/// - `queue.any(b)` tells whether `b` holds on any thread of this warp, which all must call it, or on a CPU
///   on this thread. As a loop's condition it keeps a warp in step.
/// - `queue.lanes` is a constant: how many indices to work on side by side. It is 1 on a GPU.
/// - `queue.each_lane(g)` calls `g(lane)` for each lane, in vector instructions. No lane may depend on
///   another.
inline constexpr detail::worker_algorithm for_each_worker{};
}  // namespace YOKE_DETAIL_COMPILER

}  // namespace yoke
