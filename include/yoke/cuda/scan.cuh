// The GPU kernel for running totals: scans, with or without keys, and reductions of runs. One launch reads
// each element once.
#pragma once

#include "yoke/cuda/look_back.cuh"
#include "yoke/detail/fold.hpp"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

/// Consecutive elements, summed up: how many runs of keys end in them, and the total of the run left open, if
/// any.
template <class A>
struct stretch {
  raw<A> total;
  std::uint32_t runs_and_open = 0;

  [[nodiscard]] __device__ std::uint32_t runs() const { return runs_and_open >> 1; }
  [[nodiscard]] __device__ bool open() const { return (runs_and_open & 1) != 0; }
};

template <class A, class Op>
struct join_stretches {
  const Op& op;

  __device__ __forceinline__ stretch<A> operator()(const stretch<A>& a, stretch<A> b) const {
    if (b.runs_and_open == 0) return a;
    if (b.runs() == 0 && a.open()) b.total.value = detail::combine<A>(op, a.total.value, b.total.value);
    b.runs_and_open += a.runs_and_open & ~1U;
    return b;
  }
};

template <class Cursor>
inline constexpr bool only_loads = std::is_pointer_v<Cursor> || !present<Cursor>;

template <class A, class Values>
struct scan_tile {
  using element = A;
  static constexpr unsigned threads = tile_threads<A>;
  // Large tiles look back less often; but a view's functions are compiled once for each item. Odd, so that
  // threads walking their own elements in shared memory use different banks.
  static constexpr unsigned items =
      (std::clamp<unsigned>((sizeof(A) <= 4 ? 124 : 136) / sizeof(A), 1, only_loads<Values> ? 31 : 15) - 1) |
      1;
  static constexpr unsigned size = threads * items;
};

/// Where one piece of a scan starts from and what it leaves.
template <class A>
struct scan_span {
  std::size_t begin;
  std::size_t end;
  std::size_t total;
  const stretch<A>* carry_in;  ///< Null for the first piece.
  stretch<A>* carry_out;
  bool later_slice;  ///< Its carry, which comes afterwards, has the initial value in it.
};

/// The stretch of all elements before this warp's, given those up to and including each thread's.
template <unsigned Threads, class A, class Join>
__device__ __forceinline__ stretch<A> scan_warps(const stretch<A>& through_thread, const Join& join,
                                                 const scan_span<A>& span,
                                                 const look_back<stretch<A>>& tiles) {
  constexpr unsigned warps = Threads / warp_size;
  stretch<A>* const before_warp = shared_array<stretch<A>, warps>();
  if (lane_index() == warp_size - 1) before_warp[warp_index()] = through_thread;
  stretch<A> first;
  if (blockIdx.x == 0 && span.carry_in != nullptr) first = *span.carry_in;
  first.runs_and_open &= 1;
  const stretch<A> through = tiles.template scan<warps>(before_warp, first, join);
  if (threadIdx.x == 0 && blockIdx.x == gridDim.x - 1) *span.carry_out = through;
  return before_warp[warp_index()];
}

/// One thread's consecutive elements of a tile. A warp loads its elements in rows, and turns them through
/// shared memory.
template <class Tile>
struct thread_elements {
  using A = typename Tile::element;
  static constexpr unsigned items = Tile::items;

  std::size_t first;  ///< The index of the warp's first element,
  unsigned count;     ///< how many it has,
  A* turned;          ///< and its shared memory.
  unsigned owned;
  unsigned ends = 0;  ///< Bit k: element k ends a run.
  raw<A> held[items];

  __device__ __forceinline__ explicit thread_elements(const scan_span<A>& span)
      : first(span.begin + std::size_t{blockIdx.x} * Tile::size + warp_index() * warp_size * items),
        count(first < span.end ? min(static_cast<unsigned>(span.end - first), warp_size * items) : 0),
        turned(shared_array<A, Tile::size>() + warp_index() * warp_size * items),
        owned(count > lane_index() * items ? min(count - lane_index() * items, items) : 0) {}

  [[nodiscard]] __device__ bool ends_run(unsigned k) const { return (ends >> k & 1) != 0; }

  /// An element looks at the key after it, not the one before, which an in-place call may have overwritten.
  template <class Keys, class Equal, class Values>
  __device__ __forceinline__ void load(const Keys& keys, const Equal& equal, const Values& values,
                                       std::size_t total) {
    const unsigned lane = lane_index();
    unsigned row_ends = 0;  // Bit k: this lane's element of row k ends a run.
    const auto load_rows = [&](auto whole) {
#pragma unroll
      for (unsigned k = 0; k < items; ++k) {
        const std::size_t i =
            whole.value ? first + lane + k * warp_size : first + min(k * warp_size + lane, count - 1);
        held[k].value = detail::as<A>(values[i]);
        if constexpr (present<Keys>) {
          const bool differs = !equal(keys[i], keys[whole.value ? i + 1 : clamped(i + 1, total)]);
          row_ends |= (differs || (!whole.value && i + 1 == total) ? 1U : 0U) << k;
        }
      }
    };
    if (count == warp_size * items && first + count < total) {
      load_rows(whole_rows<true>{});
    } else if (count != 0) {
      load_rows(whole_rows<false>{});
    }
#pragma unroll
    for (unsigned k = 0; k < items; ++k) {
      turned[k * warp_size + lane] = held[k].value;
      if constexpr (present<Keys>) {
        const unsigned row = __ballot_sync(whole_warp, (row_ends >> k & 1) != 0);
        if (k == lane) ends = row;
      }
    }
    if constexpr (present<Keys>) {
      const unsigned row = lane * items / warp_size;
      ends = __funnelshift_r(on_gpu::from_lane(ends, row), on_gpu::from_lane(ends, row + 1), lane * items);
      ends &= (1U << owned) - 1;
    }
    __syncwarp();
  }

  /// Makes each element its run's total so far among these, and sums them all up.
  template <class Op>
  __device__ __forceinline__ stretch<A> walk(const Op& op) {
    stretch<A> all;
#pragma unroll
    for (unsigned k = 0; k < items; ++k) {
      held[k].value = turned[lane_index() * items + k];
      if (k >= owned) continue;
      if (k != 0 && !ends_run(k - 1)) held[k].value = detail::combine<A>(op, all.total.value, held[k].value);
      all.total.value = held[k].value;
    }
    if (owned != 0) all.runs_and_open = __popc(ends) << 1 | (ends_run(owned - 1) ? 0 : 1);
    __syncwarp();
    return all;
  }

  /// After `walk`: element k's total, with the run that is open `before`, if that reaches it.
  template <class Op>
  __device__ __forceinline__ A total(const Op& op, const stretch<A>& before, unsigned k) const {
    const unsigned reached = before.open() ? ends ^ (ends - 1) : 0;
    return (reached >> k & 1) != 0 ? detail::combine<A>(op, before.total.value, held[k].value)
                                   : held[k].value;
  }
};

template <class Tile, class Keys, class Equal, class Values, class Op, class Init, class Sink>
__global__ void __launch_bounds__(Tile::threads, resident_tiles<typename Tile::element>(Sink::packs ? 5 : 4))
    scan_kernel(scan_span<typename Tile::element> span, look_back<stretch<typename Tile::element>> tiles,
                Keys keys, Equal equal, Values values, Op op, Init init, Sink sink) {
  using A = typename Tile::element;
  const unsigned lane = lane_index();
  const join_stretches<A, Op> join{op};
  thread_elements<Tile> own(span);
  own.load(keys, equal, values, span.total);
  const stretch<A> through_thread = on_gpu::scan_lanes<warp_size>(own.walk(op), join);
  stretch<A> before_thread = on_gpu::from_below(through_thread, 1);
  if (lane == 0) before_thread.runs_and_open = 0;

  if constexpr (Sink::packs) {
    // The warp packs its runs first, since only the first of them depends on what came before.
    A* next = own.turned + before_thread.runs();
#pragma unroll
    for (unsigned k = 0; k < Tile::items; ++k) {
      if (own.ends_run(k)) *next++ = own.total(op, before_thread, k);
    }
    const unsigned runs = on_gpu::from_lane(through_thread.runs(), warp_size - 1);
    const stretch<A> before = on_gpu::scan_warps<Tile::threads>(through_thread, join, span, tiles);
#pragma unroll 1
    for (unsigned j = lane; j < runs; j += warp_size) {
      const A& total = own.turned[j];
      sink.put(before.runs() + j,
               j == 0 && before.open() ? detail::combine<A>(op, before.total.value, total) : total);
    }
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == Tile::threads - 1) sink.finish(before.runs() + runs);
  } else {
    const stretch<A> before =
        join(on_gpu::scan_warps<Tile::threads>(through_thread, join, span, tiles), before_thread);
    [[maybe_unused]] const auto after_init = [&](const auto& total) -> A {
      return !present<Keys> && span.later_slice ? total : detail::combine<A>(op, init, total);
    };
#pragma unroll
    for (unsigned k = 0; k < Tile::items; ++k) {
      if (k >= own.owned) continue;
      A& result = own.turned[lane * Tile::items + k];
      if constexpr (!present<Init>) {
        result = own.total(op, before, k);
      } else if (k == 0) {
        result = before.open() ? after_init(before.total.value) : init;
      } else {
        result = own.ends_run(k - 1) ? init : after_init(own.total(op, before, k - 1));
      }
    }
    __syncwarp();
#pragma unroll
    for (unsigned k = 0; k < Tile::items; ++k) {
      const unsigned j = k * warp_size + lane;
      if (j < own.count) sink.put(own.first + j, own.turned[j]);
    }
  }
}

template <class A, class Keys, class Equal, class Values, class Op, class Init, class Sink>
void scan_piece(piece& part, const Keys& keys, const Equal& equal, const Values& values, const Op& op,
                const Init& init, const Sink& sink) {
  using tile = scan_tile<A, Values>;
  auto* const carries = part.scratch.take<stretch<A>>(2);
  const scan_span<A> span{part.begin,
                          part.end,
                          part.total,
                          part.number == 0 ? nullptr : carries + (part.number + 1) % 2,
                          carries + part.number % 2,
                          part.of.first != 0};
  on_gpu::launch(part, scan_kernel<tile, Keys, Equal, Values, Op, Init, Sink>,
                 {divide_up(part.length(), tile::size), tile::threads}, span,
                 look_back<stretch<A>>(part, divide_up(part.longest, tile::size)), keys, equal, values, op,
                 init, sink);
  if (part.of.partials != nullptr && part.last()) send_partials(part, span.carry_out, sizeof(A));
}

/// The second pass over a slice of a scan.
template <class A, class Op>
struct carry_step {
  A carry;
  Op op;
  bool exclusive;
  A* out;

  __device__ void operator()(std::size_t i) const {
    out[i] = exclusive && i == 0 ? carry : detail::combine<A>(op, carry, out[i]);
  }
};

template <class Step>
__global__ void __launch_bounds__(block_size) carry_kernel(std::size_t begin, std::size_t end, Step step) {
  if (begin + thread_index() < end) step(begin + thread_index());
}

template <class Out>
struct every_total {
  static constexpr bool packs = false;
  Out out;
  template <class A>
  __device__ void put(std::size_t i, const A& total) const {
    detail::store(out, i, total);
  }
};

template <class A>
struct scan : kernel {
  template <class Keys, class Equal, class Values, class Op, class Init, class Out>
  static void run(piece& part, const Keys& keys, const Equal& equal, const Values& values, const Op& op,
                  const Init& init, const Out& out) {
    if constexpr (!present<Keys> && points_to<Out, A>) {
      if (part.of.carry != nullptr) {
        return on_gpu::launch(
            part, carry_kernel<carry_step<A, Op>>, {divide_up(part.length(), block_size)}, part.begin,
            part.end, {*static_cast<const A*>(part.of.carry), op, present<Init>, reinterpret_cast<A*>(out)});
      }
    }
    on_gpu::scan_piece<A>(part, keys, equal, values, op, init, every_total<Out>{out});
  }
};

/// A run's first key travels with its total.
template <class Key, class A>
struct keyed {
  Key key;
  A total;
};

// Not [[no_unique_address]], which nvcc 13.0 lays out wrongly in shared memory.
template <class Key>
struct keyed<Key, nothing> {
  Key key;
};

template <class Key, class A, class Keys, class Values>
struct keyed_cursor {
  Keys keys;
  Values values;
  __device__ __forceinline__ keyed<Key, A> operator[](std::size_t i) const {
    if constexpr (present<A>) {
      return {keys[i], detail::as<A>(values[i])};
    } else {
      return {keys[i]};
    }
  }
};

template <class Key, class A, class Keys, class Values>
inline constexpr bool only_loads<keyed_cursor<Key, A, Keys, Values>> = only_loads<Keys> && only_loads<Values>;

template <class Op>
struct keyed_operator {
  Op op;
  template <class Key, class A>
  __device__ __forceinline__ keyed<Key, A> operator()(keyed<Key, A> a, const keyed<Key, A>& b) const {
    if constexpr (present<A>) a.total = detail::combine<A>(op, a.total, b.total);
    return a;
  }
};

template <class OutKeys, class OutValues>
struct run_totals {
  static constexpr bool packs = true;
  OutKeys keys;
  OutValues values;
  std::size_t appended;
  std::size_t capacity;
  std::size_t* count;

  template <class Key, class A>
  __device__ void put(std::size_t run, const keyed<Key, A>& closed) const {
    if (appended + run >= capacity) return;
    detail::store(keys, appended + run, closed.key);
    if constexpr (present<A>) detail::store(values, appended + run, closed.total);
  }
  __device__ void finish(std::size_t runs) const { *count = appended + runs; }
};

template <class Key, class A>
struct runs : kernel {
  template <class Keys, class Equal, class Values, class Op, class OutKeys, class OutValues>
  static void run(piece& part, const Keys& keys, const Equal& equal, const Values& values, const Op& op,
                  const OutKeys& out_keys, const OutValues& out_values, std::size_t capacity) {
    on_gpu::scan_piece<keyed<Key, A>>(
        part, keys, equal, keyed_cursor<Key, A, Keys, Values>{keys, values}, keyed_operator<Op>{op},
        nothing{}, run_totals<OutKeys, OutValues>{out_keys, out_values, part.appended, capacity, part.count});
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
