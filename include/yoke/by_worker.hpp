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

struct for_each_worker_body {
  template <class Call, class F, class... Array>
  static void run(const Call& call, std::size_t n, const F& f, const Array&... arrays) {
    call.template run<kernels<on_cpu::by_worker, on_gpu::by_worker>>(
        {.n = n, .repeatable = !(depends_on_order<Array> || ...)},
        detail::pass(detail::as_function<std::size_t>(f)), arrays.over(n)...);
  }
};

inline namespace YOKE_DETAIL_COMPILER {
struct worker_algorithm {
  template <is_policy Policy, class F, class... Array>
    requires(is_declared<Array> && ...)
  void operator()(const Policy& where, index_count count, const F& f, const Array&... arrays) const {
    begin_call<for_each_worker_body>({"for_each_worker", count.at.file, count.at.line}, where, count.n, f,
                                     arrays...);
  }

  template <class F, class... Array>
    requires(is_declared<Array> && ...)
  void operator()(index_count count, const F& f, const Array&... arrays) const {
    (*this)(fastest, count, f, arrays...);
  }
};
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
