// How a GPU's threads reduce with an operator that has no identity, and may not commute.
#pragma once

#include "yoke/cuda/launch.cuh"
#include "yoke/detail/fold.hpp"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

/// One thread's total. A group is a power of two of threads, up to a warp; its first thread gets the result.
template <class A>
struct maybe : result_if_any<A> {
  using result_if_any<A>::held;
  using result_if_any<A>::has;

  template <class Op>
  __device__ __forceinline__ void append(const Op& op, const A& next) {
    held.value = has ? detail::combine<A>(op, held.value, next) : next;
    has = true;
  }

  template <class Op>
  __device__ __forceinline__ void join_lanes(const Op& op, unsigned group) {
#pragma unroll 1
    for (unsigned by = 1; by < group; by *= 2) {
      const maybe next = on_gpu::from_above(*this, by);
      if (threadIdx.x % (2 * by) == 0 && next.has) append(op, next.held.value);
    }
  }

  /// From the first thread of each warp to the block's.
  template <class Op>
  __device__ __forceinline__ void join_warps(const Op& op) {
    maybe* const totals = shared_array<maybe, warps>();
    if (lane_index() == 0) totals[warp_index()] = *this;
    __syncthreads();
    if (warp_index() != 0) return;
    *this = totals[lane_index() % warps];
    join_lanes(op, warps);
  }

  /// Each thread of a group takes every group-th element of [begin, end) if `Op` commutes, or else a stretch.
  template <bool Commutes, class Op, class In>
  __device__ __forceinline__ void fold_lanes(const Op& op, const In& in, std::size_t begin, std::size_t end,
                                             unsigned group) {
    const std::size_t share = Commutes ? 1 : (end - begin + group - 1) / group;
    const std::size_t first = begin + threadIdx.x % group * share;
    const std::size_t stop = Commutes || first + share > end ? end : first + share;
#pragma unroll 4
    for (std::size_t i = first; i < stop; i += Commutes ? group : 1)
      detail::visit(in, i, [&](auto&& x) { append(op, detail::as<A>(x)); });
    join_lanes(op, group);
  }

  /// Each warp of the block takes a stretch of [begin, end).
  template <bool Commutes, class Op, class In>
  __device__ __forceinline__ void fold_block(const Op& op, const In& in, std::size_t begin, std::size_t end) {
    // In order, each thread's load is from another cache line, and takes a turn of its own. Shorter stretches
    // share lines, but each round of them ends in shuffles, which cost more the larger the total is.
    constexpr bool turns = !Commutes && sizeof(A) > 16 && sizeof(A) <= 24;
    constexpr unsigned rounds = !Commutes && sizeof(A) >= 4 && sizeof(A) <= 16 ? 2 : 1;
    const std::size_t share = turns ? turned_round : (end - begin + rounds * warps - 1) / (rounds * warps);
    const std::size_t of_warp = (end - begin + warps - 1) / warps;
    const std::size_t stop = min(begin + (warp_index() + 1) * of_warp, end);
#pragma unroll 1
    for (std::size_t first = begin + warp_index() * of_warp; first < stop; first += share) {
      if (lane_index() != 0) has = false;
      if constexpr (turns) {
        fold_turned(op, in, first, min(first + share, stop));
      } else {
        fold_lanes<Commutes>(op, in, first, min(first + share, stop), warp_size);
      }
    }
    join_warps(op);
  }

 private:
  static constexpr unsigned warps = block_size / warp_size;
  static constexpr unsigned turned_items = 4;
  static constexpr unsigned turned_round = turned_items * warp_size;

  /// A warp loads rows, and turns them through shared memory so that each thread has neighbours.
  template <class Op, class In>
  __device__ __forceinline__ void fold_turned(const Op& op, const In& in, std::size_t begin,
                                              std::size_t end) {
    constexpr unsigned pitch = turned_items + 1;  // Threads' stretches start in different banks.
    const unsigned lane = lane_index();
    A* const turned = shared_array<A, block_size * pitch>() + warp_index() * warp_size * pitch;
    raw<A> loaded[turned_items];
    unsigned kept = 0;
#pragma unroll
    for (unsigned k = 0; k < turned_items; ++k) {
      const std::size_t i = begin + k * warp_size + lane;
      detail::visit(in, clamped(i, end), [&](auto&& x) {
        loaded[k].value = detail::as<A>(x);
        kept |= i < end ? 1U << k : 0;
      });
    }
    unsigned own = 0;
#pragma unroll
    for (unsigned k = 0; k < turned_items; ++k) {
      const unsigned j = k * warp_size + lane;
      turned[j + j / turned_items] = loaded[k].value;
      const unsigned row = __ballot_sync(whole_warp, (kept >> k & 1) != 0);
      if (k == lane * turned_items / warp_size) own = row >> lane * turned_items % warp_size;
    }
    __syncwarp();
#pragma unroll
    for (unsigned k = 0; k < turned_items; ++k) {
      if ((own >> k & 1) != 0) append(op, turned[lane * pitch + k]);
    }
    __syncwarp();
    join_lanes(op, warp_size);
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
