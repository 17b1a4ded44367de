// GPU kernels that reduce. A block reduces a tile; the tiles' results are reduced in the same way.
#pragma once

#include "yoke/cuda/maybe.cuh"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

static_assert(sum_lanes == block_size, "a thread is a lane of the promised order");
inline constexpr unsigned tile_rows = sum_tile / sum_lanes;

/// Reduces a tile in the promised order of a sum. `start` is neutral.
template <class A, class Op>
struct lane_folder {
  using partial = A;
  using partials = const A*;
  A start;

  __device__ static A join(A a, A b) { return detail::combine<A>(Op{}, a, b); }

  /// The result is thread 0's.
  template <class In>
  __device__ __forceinline__ A tile(const In& in, std::size_t first, unsigned count) const {
    constexpr unsigned in_flight = std::is_pointer_v<In> ? tile_rows : tile_rows / 2;
    A lane = start;
    const auto add_rows = [&](auto whole) {
#pragma unroll 1
      for (unsigned j = threadIdx.x; j < count; j += in_flight * block_size) {
        A held[in_flight];
#pragma unroll
        for (unsigned k = 0; k < in_flight; ++k) {
          const std::size_t i = first + j + k * block_size;
          held[k] = start;
          detail::visit(in, whole.value ? i : clamped(i, first + count), assign_to<A>{held[k]});
        }
#pragma unroll
        for (unsigned k = 0; k < in_flight; ++k)
          lane = whole.value || j + k * block_size < count ? join(lane, held[k]) : lane;
      }
    };
    if (count == sum_tile) {
      add_rows(whole_rows<true>{});
    } else {
      add_rows(whole_rows<false>{});
    }
    A* const lanes = shared_array<A, block_size>();
    lanes[threadIdx.x] = lane;
    __syncthreads();
    if (threadIdx.x < warp_size) {
      const auto quarter = [&](unsigned at) {
        return join(lanes[at + threadIdx.x], lanes[at + 128 + threadIdx.x]);
      };
      lane = join(join(quarter(0), quarter(64)), join(quarter(32), quarter(96)));
#pragma unroll
      for (unsigned half = warp_size / 2; half != 0; half /= 2)
        lane = join(lane, on_gpu::from_above(lane, half));
    }
    return lane;
  }

  __device__ static A after(A init, A total) { return join(init, total); }
};

/// Reduces a tile with an operator that sees only real elements; in order, unless it `Commutes`.
template <class A, class Op, bool Commutes>
struct maybe_folder {
  using partial = maybe<A>;
  struct partials {
    static constexpr bool skips = true;
    const partial* data;
    template <class Sink>
    __device__ void visit(std::size_t i, Sink& sink) const {
      if (data[i].has) sink(data[i].held.value);
    }
  };
  Op op;

  template <class In>
  __device__ __forceinline__ partial tile(const In& in, std::size_t first, unsigned count) const {
    partial total;
    total.template fold_block<Commutes>(op, in, first, first + count);
    return total;
  }

  __device__ A after(const A& init, const partial& total) const {
    return total.has ? detail::combine<A>(op, init, total.held.value) : init;
  }
};

/// What happens to a tile's result.
enum class ending : std::uint8_t { keep, last_block_finishes, only_tile };

template <class Folder, class In, class Finish>
__global__ void __launch_bounds__(block_size)
    reduce_kernel(std::size_t begin, std::size_t end, In in, Folder folder, typename Folder::partial* results,
                  unsigned* arrived, ending then, Finish finish) {
  const std::size_t first = begin + std::size_t{blockIdx.x} * sum_tile;
  auto total = folder.tile(in, first, static_cast<unsigned>(end - first < sum_tile ? end - first : sum_tile));
  if (then != ending::only_tile) {
    if (threadIdx.x == 0) results[first / sum_tile] = total;
    if (then == ending::keep || !last_to_arrive(arrived)) return;
    total = folder.tile(typename Folder::partials{results}, 0,
                        static_cast<unsigned>((end + sum_tile - 1) / sum_tile));
  }
  if (threadIdx.x == 0) finish(folder, total);
}

/// One piece of a reduction, and after the last piece the levels above. Pieces start on tiles.
template <class Folder, class In, class Finish>
void reduce_piece(piece& part, const In& in, const Folder& folder, const Finish& finish) {
  auto* const arrived = part.zeros.take<unsigned>();
  const auto level = [&](const auto& from, std::size_t begin, std::size_t end, std::size_t total) {
    const std::size_t tiles = divide_up(total, sum_tile);
    auto* const results = part.scratch.take<typename Folder::partial>(tiles);
    const ending then = part.of.partials != nullptr         ? ending::keep
                        : tiles <= 1                        ? ending::only_tile
                        : end == total && tiles <= sum_tile ? ending::last_block_finishes
                                                            : ending::keep;
    on_gpu::launch(part, reduce_kernel<Folder, std::decay_t<decltype(from)>, Finish>,
                   {std::max<std::size_t>(divide_up(end - begin, sum_tile), 1)}, begin, end, from, folder,
                   results, arrived, then, finish);
    if (part.of.partials != nullptr && part.last()) send_partials(part, results, tiles * sizeof(*results));
    return typename Folder::partials{results};
  };
  auto results = level(in, part.begin, part.end, part.total);
  if (part.of.partials != nullptr || (!part.last() && !part.rehearsal)) return;
  for (std::size_t n = divide_up(part.total, sum_tile); n > sum_tile; n = divide_up(n, sum_tile)) {
    results = level(results, 0, n, n);
  }
}

template <class A, class Out>
struct store_total {
  A init;
  Out out;
  template <class Folder>
  __device__ void operator()(const Folder& folder, const typename Folder::partial& total) const {
    detail::store(out, 0, folder.after(init, total));
  }
};

struct reduce : kernel {
  template <class In, class Op, class A, class Out>
  static void run(piece& part, const In& in, const Op& op, const A& init, const Out& out) {
    if constexpr (lane_operator<Op, A>) {
      on_gpu::reduce_piece(part, in, lane_folder<A, Op>{neutral<Op>(init)}, store_total<A, Out>{init, out});
    } else {
      on_gpu::reduce_piece(part, in, maybe_folder<A, Op, false>{op}, store_total<A, Out>{init, out});
    }
  }
};

struct find : kernel {
  template <class In>
  static void run(piece& part, const In& in, std::size_t* out) {
    on_gpu::reduce_piece(part, kept_index_cursor<In>{in}, lane_folder<std::size_t, minimum>{no_index},
                         store_total<std::size_t, std::size_t*>{part.total, out});
  }
};

/// The input of a search for an extreme, as against its tiles' results.
template <class Base>
struct candidates {
  Base base;
};

/// Finds a tile's first extreme that is not a NaN.
template <class T, class Choose>
struct extreme_folder : maybe_folder<ranked<T>, Choose, true> {
  using maybe_folder<ranked<T>, Choose, true>::tile;

  /// A thread meets its own elements in order, so only the threads' results need their indices compared.
  template <class Base>
  __device__ __forceinline__ maybe<ranked<T>> tile(const candidates<Base>& in, std::size_t first,
                                                   unsigned count) const {
    raw<T> best;
    unsigned at = count;
#pragma unroll 8
    for (unsigned j = threadIdx.x; j < count; j += block_size) {
      detail::visit(in.base, first + j, [&](const T& x) {
        if (detail::is_nan(x) || (at != count && !this->op.beats(x, best.value))) return;
        best.value = x;
        at = j;
      });
    }
    maybe<ranked<T>> total;
    if (at != count) total.append(this->op, {best.value, first + at});
    total.join_lanes(this->op, warp_size);
    total.join_warps(this->op);
    return total;
  }
};

struct store_index {
  std::size_t none;
  std::size_t* out;
  template <class Folder>
  __device__ void operator()(const Folder& /*folder*/, const typename Folder::partial& best) const {
    *out = best.has ? best.held.value.index : none;
  }
};

template <class T, bool Largest>
struct extreme : kernel {
  template <class In, class Less>
  static void run(piece& part, const In& in, const Less& less, std::size_t* out) {
    const extreme_folder<T, first_extreme<Largest, Less>> folder{{{less}}};
    on_gpu::reduce_piece(part, candidates<In>{in}, folder, store_index{part.total, out});
  }
};

template <class In, class Offsets, class Op, class A, class Out>
__global__ void __launch_bounds__(block_size)
    segments_kernel(std::size_t first, std::size_t segments, unsigned group, veto stop, window<In> in,
                    Offsets offsets, Op op, A init, Out out) {
  if (stop.cast()) return;
  const std::size_t s = first + thread_index() / group;
  const std::size_t begin = s < segments ? static_cast<std::size_t>(offsets[s]) - in.first : 0;
  const std::size_t end = s < segments ? static_cast<std::size_t>(offsets[s + 1]) - in.first : 0;
  maybe<A> total;
  if (group == block_size) {
    total.template fold_block<lane_operator<Op, A>>(op, in.at, begin, end);
  } else {
    // A segment far longer than the mean waits for the whole warp.
    const bool is_long = group < warp_size && end - begin > 1024 * group;
    total.template fold_lanes<lane_operator<Op, A>>(op, in.at, begin, is_long ? begin : end, group);
    for (unsigned waiting = __ballot_sync(whole_warp, is_long && threadIdx.x % group == 0); waiting != 0;
         waiting &= waiting - 1) {
      const unsigned owner = __ffs(static_cast<int>(waiting)) - 1;
      maybe<A> of_warp;
      of_warp.template fold_lanes<lane_operator<Op, A>>(op, in.at, on_gpu::from_lane(begin, owner),
                                                        on_gpu::from_lane(end, owner), warp_size);
      of_warp = on_gpu::from_lane(of_warp, 0);
      if (lane_index() == owner) total = of_warp;
    }
  }
  if (s < segments && threadIdx.x % group == 0)
    detail::store(out, s, maybe_folder<A, Op, false>{op}.after(init, total));
}

struct segmented_reduce : kernel {
  template <class In, class Offsets, class Op, class A, class Out>
  static void run(piece& part, const window<In>& in, const window<Offsets>& offsets, const Op& op,
                  const A& init, const Out& out) {
    // Threads for each segment, so that one of mean length gives each about a cache line.
    constexpr std::size_t each =
        std::max<std::size_t>(96 / std::max<std::size_t>(sizeof(yielded_t<In>), 4), 1);
    const std::size_t mean = in.count / std::max<std::size_t>(part.total, 1);
    unsigned group = mean >= 4 * block_size ? block_size : 1;
    while (group < warp_size && group * each < mean) group *= 2;
    on_gpu::launch(part, segments_kernel<In, Offsets, Op, A, Out>,
                   {divide_up(part.length() * group, block_size)}, part.begin, part.end, group, veto(part),
                   in, offsets.at, op, init, out);
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
