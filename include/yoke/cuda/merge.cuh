// The GPU's merge of two sorted ranges.
#pragma once

#include <algorithm>

#include "yoke/cuda/launch.cuh"
#include "yoke/detail/order.hpp"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

/// Elements [begin, end) of the merge of `a` and `b`.
template <class A, class B, class Less>
struct merge_job {
  using value = value_of_t<decltype(std::declval<const A&>()[0])>;
  /// Whether a block can hold both inputs in one shared array.
  static constexpr bool staged =
      std::is_same_v<value, value_of_t<decltype(std::declval<const B&>()[0])>> && sizeof(value) <= 16;
  /// For each thread. Odd, so that threads' runs start in different banks.
  static constexpr unsigned items = staged ? (64 / std::max<std::size_t>(sizeof(value), 4) - 1) | 1 : 7;
  static constexpr unsigned tile = items * block_size;

  run_of<A> a;
  run_of<B> b;
  nans_last<Less> less;
  std::size_t begin;
  std::size_t end;

  [[nodiscard]] __device__ std::size_t start_of(std::size_t k) const { return min(begin + k * tile, end); }
  /// How many elements before tile `k` come from `a`.
  [[nodiscard]] __device__ std::size_t cut(std::size_t k) const {
    return detail::merge_split(a, b, start_of(k), less);
  }
};

/// Each thread searches for its own elements.
template <class Job, class Out>
__global__ void __launch_bounds__(block_size) merge_threads_kernel(Job job, Out out) {
  const std::size_t first = job.begin + thread_index() * Job::items;
  if (first < job.end)
    detail::merge_part(job.a, job.b, out, first, min(first + Job::items, job.end), job.less);
}

template <class Job>
__global__ void __launch_bounds__(block_size)
    merge_cuts_kernel(Job job, std::size_t* cuts, std::size_t count) {
  if (thread_index() < count) cuts[thread_index()] = job.cut(thread_index());
}

/// This thread's share of the merge of `tile[0, middle)` and `tile[middle, count)`.
template <unsigned Items, class T, class Less>
__device__ __forceinline__ void merge_share(const T* tile, unsigned middle, unsigned count, const Less& less,
                                            raw<T> (&merged)[Items]) {
  using run = run_of<const T*, unsigned>;
  const unsigned first = min(threadIdx.x * Items, count);
  unsigned a = detail::merge_split(run{tile, 0, middle}, run{tile, middle, count}, first, less);
  unsigned b = middle + first - a;
  // A run that has ended gives an element that is real, but never taken.
  T from_a = tile[min(a, count - 1)];
  T from_b = tile[min(b, count - 1)];
#pragma unroll
  for (unsigned k = 0; k < Items; ++k) {
    const bool second = a >= middle || (b < count && less(from_b, from_a));
    merged[k].value = second ? from_b : from_a;
    const T next = tile[min(second ? ++b : ++a, count - 1)];
    if (second) {
      from_b = next;
    } else {
      from_a = next;
    }
  }
}

/// Each block reads a tile's inputs into shared memory. With no `cuts`, it searches for its own.
template <class Job, class Out>
__global__ void __launch_bounds__(block_size) merge_tiles_kernel(Job job, const std::size_t* cuts, Out out) {
  using value = typename Job::value;
  value* const tile = on_gpu::shared_array<value, Job::tile>();
  __shared__ std::size_t own_cuts[2];
  if (threadIdx.x < 2)
    own_cuts[threadIdx.x] =
        cuts != nullptr ? cuts[blockIdx.x + threadIdx.x] : job.cut(blockIdx.x + threadIdx.x);
  __syncthreads();
  const std::size_t first = job.start_of(blockIdx.x);
  const auto count = static_cast<unsigned>(job.start_of(blockIdx.x + 1) - first);
  const std::size_t a_first = own_cuts[0];
  // Clamped, so that inputs that are not sorted are still read only inside their bounds.
  const auto middle = static_cast<unsigned>(min(max(own_cuts[1], a_first) - a_first, std::size_t{count}));
  const std::size_t b_first = first - a_first;

  raw<value> held[Job::items];
#pragma unroll
  for (unsigned k = 0; k < Job::items; ++k) {
    const unsigned j = min(k * block_size + threadIdx.x, count - 1);
    if (j < middle) {
      held[k].value = job.a.at[a_first + j];
    } else {
      held[k].value = job.b.at[b_first + (j - middle)];
    }
  }
#pragma unroll
  for (unsigned k = 0; k < Job::items; ++k) tile[k * block_size + threadIdx.x] = held[k].value;
  __syncthreads();
  on_gpu::merge_share(tile, middle, count, job.less, held);
  __syncthreads();
#pragma unroll
  for (unsigned k = 0; k < Job::items; ++k) tile[threadIdx.x * Job::items + k] = held[k].value;
  __syncthreads();
#pragma unroll
  for (unsigned k = 0; k < Job::items; ++k) {
    const unsigned j = k * block_size + threadIdx.x;
    if (j < count) detail::store(out, first + j, tile[j]);
  }
}

struct merge : kernel {
  template <class A, class B, class Less, class Out>
  static void run(piece& part, const window<A>& a, const window<B>& b, const Less& less, const Out& out) {
    using job_type = merge_job<A, B, Less>;
    const job_type job{detail::as_run(a), detail::as_run(b), {less}, part.begin, part.end};
    const std::size_t tiles = divide_up(part.length(), job_type::tile);
    if constexpr (job_type::staged) {
      // A search is a long chain of loads, which a second wave of blocks would wait for again.
      std::size_t* cuts = nullptr;
      const std::size_t most = divide_up(part.longest, job_type::tile);
      if (most > std::size_t{4} * part.multiprocessors) {
        cuts = part.scratch.take<std::size_t>(most + 1);
        on_gpu::launch(part, merge_cuts_kernel<job_type>, {divide_up(tiles + 1, warp_size), warp_size}, job,
                       cuts, tiles + 1);
      }
      on_gpu::launch(part, merge_tiles_kernel<job_type, Out>, {tiles}, job, cuts, out);
    } else {
      on_gpu::launch(part, merge_threads_kernel<job_type, Out>, {tiles}, job, out);
    }
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
