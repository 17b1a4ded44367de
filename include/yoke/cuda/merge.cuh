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
      std::is_same_v<value, value_of_t<decltype(std::declval<const B&>()[0])>> && sizeof(value) <= 128;
  /// For each thread. Odd, so that threads' runs start in different banks.
  static constexpr unsigned items =
      staged ? ((sizeof(value) <= 16 ? 64 : 128) / std::max<std::size_t>(sizeof(value), 4) - 1) | 1 : 7;
  static constexpr unsigned tile = items * block_size;

  run_of<A> a;
  run_of<B> b;
  nans_last<Less> less;
  std::size_t begin;
  std::size_t end;

  [[nodiscard]] __device__ std::size_t start_of(std::size_t k) const { return min(begin + k * tile, end); }
  /// How many elements before tile `k` come from `a`. A whole warp searches, so that fewer loads wait for
  /// each other.
  [[nodiscard]] __device__ std::size_t cut(std::size_t k) const {
    const std::size_t count = start_of(k);
    std::size_t low = count - min(count, b.end);
    for (std::size_t high = min(count, a.end); low < high;) {
      const std::size_t step = (high - low + warp_size - 1) / warp_size;
      const std::size_t probe = low + (lane_index() + 1) * step - 1;
      const unsigned taken =
          __ballot_sync(whole_warp, probe < high && !less(b.at[count - 1 - probe], a.at[probe]));
      low += __clz(__brev(~taken)) * step;
      high = min(high, low + step - 1);
    }
    return low;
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
  const std::size_t k = thread_index() / warp_size;
  if (k >= count) return;
  const std::size_t cut = job.cut(k);
  if (lane_index() == 0) cuts[k] = cut;
}

/// This thread's share of the merge of `tile[0, middle)` and `tile[middle, count)`. Up to `Items` elements
/// past those are compared too, since a branch would cost more.
template <unsigned Items, class T, class Less>
__device__ __forceinline__ void merge_share(const T* tile, unsigned middle, unsigned count, const Less& less,
                                            raw<T> (&merged)[Items]) {
  using run = run_of<const T*, unsigned>;
  const unsigned first = min(threadIdx.x * Items, count);
  unsigned a = detail::merge_split(run{tile, 0, middle}, run{tile, middle, count}, first, less);
  unsigned b = middle + first - a;
  T from_a = tile[a];
  T from_b = tile[b];
#pragma unroll
  for (unsigned k = 0; k < Items; ++k) {
    const bool before = less(from_b, from_a);
    const bool second = a >= middle || (b < count && before);
    merged[k].value = second ? from_b : from_a;
    const unsigned next = (second ? b : a) + 1;
    const T loaded = tile[next];
    if (second) {
      b = next;
      from_b = loaded;
    } else {
      a = next;
      from_a = loaded;
    }
  }
}

/// A block merges one tile, of which `middle` elements are from `a`.
template <class Job, class Out>
__device__ __forceinline__ void merge_tile(const Job& job, std::size_t first, unsigned count,
                                           std::size_t a_first, unsigned middle, const Out& out) {
  using value = typename Job::value;
  value* const tile = on_gpu::shared_array<value, Job::tile + Job::items + 1>();
  const auto a = detail::from_index(job.a.at, a_first + threadIdx.x);
  const auto b = detail::from_index(job.b.at, first - a_first - middle + threadIdx.x);
  // One loop for each input keeps its loads at constant offsets.
  raw<value> held[Job::items];
#pragma unroll
  for (unsigned k = 0; k < Job::items; ++k) {
    if (k * block_size + threadIdx.x < middle) held[k].value = a[k * block_size];
  }
#pragma unroll
  for (unsigned k = 0; k < Job::items; ++k) {
    if (k * block_size + threadIdx.x - middle < count - middle) held[k].value = b[k * block_size];
  }
#pragma unroll
  for (unsigned k = 0; k < Job::items; ++k) tile[k * block_size + threadIdx.x] = held[k].value;
  __syncthreads();
  if (threadIdx.x <= Job::items) tile[count + threadIdx.x] = tile[0];
  __syncthreads();
  // NaNs come last, so a tile whose runs end in numbers need not test every element.
  bool only_numbers = false;
  if constexpr (std::is_floating_point_v<value>) {
    only_numbers = !detail::is_nan(tile[max(middle, 1U) - 1]) && !detail::is_nan(tile[count - 1]);
    if (only_numbers) on_gpu::merge_share(tile, middle, count, job.less.less, held);
  }
  if (!only_numbers) on_gpu::merge_share(tile, middle, count, job.less, held);
  __syncthreads();
#pragma unroll
  for (unsigned k = 0; k < Job::items; ++k) tile[threadIdx.x * Job::items + k] = held[k].value;
  __syncthreads();
  if constexpr (in_words<Out> && std::is_same_v<Out, value*>) {
    on_gpu::copy_words(tile, count, out + first, block_size);
  } else {
#pragma unroll
    for (unsigned k = 0; k < Job::items; ++k) {
      const unsigned j = k * block_size + threadIdx.x;
      if (j < count) detail::store(out, first + threadIdx.x + k * block_size, tile[j]);
    }
  }
}

/// With no `cuts`, each block searches for its own.
template <class Job, class Out>
__global__ void __launch_bounds__(block_size) merge_tiles_kernel(Job job, const std::size_t* cuts, Out out) {
  __shared__ std::size_t own_cuts[2];
  if (warp_index() < 2) {
    const std::size_t k = blockIdx.x + warp_index();
    const std::size_t cut = cuts != nullptr ? cuts[k] : job.cut(k);
    if (lane_index() == 0) own_cuts[warp_index()] = cut;
  }
  __syncthreads();
  const std::size_t first = job.start_of(blockIdx.x);
  const auto count = static_cast<unsigned>(job.start_of(blockIdx.x + 1) - first);
  const std::size_t a_first = own_cuts[0];
  // Clamped, so that inputs that are not sorted are still read only inside their bounds.
  const auto middle = static_cast<unsigned>(min(max(own_cuts[1], a_first) - a_first, std::size_t{count}));
  on_gpu::merge_tile(job, first, count, a_first, middle, out);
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
      if (most > std::size_t{8} * part.multiprocessors) {
        cuts = part.scratch.take<std::size_t>(most + 1);
        on_gpu::launch(part, merge_cuts_kernel<job_type>, {divide_up((tiles + 1) * warp_size, block_size)},
                       job, cuts, tiles + 1);
      }
      on_gpu::launch(part, merge_tiles_kernel<job_type, Out>, {tiles}, job, cuts, out);
    } else {
      on_gpu::launch(part, merge_threads_kernel<job_type, Out>, {tiles}, job, out);
    }
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
