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

template <class A, class Values>
struct scan_tile {
  using element = A;
  static constexpr unsigned threads = tile_threads<A>;
  // Odd, so that threads walking their own elements in shared memory use different banks.
  static constexpr unsigned items =
      (std::clamp<unsigned>(YOKE_TUNE_SCAN / sizeof(A), 1, std::is_pointer_v<Values> ? 31 : 15) - 1) | 1;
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
};

/// The stretch of all elements before this thread's, given its own.
template <unsigned Threads, class A, class Join>
__device__ __forceinline__ stretch<A> scan_threads(stretch<A> own, const Join& join, const scan_span<A>& span,
                                                   const look_back<stretch<A>>& tiles) {
  constexpr unsigned warps = Threads / warp_size;
#pragma unroll
  for (unsigned by = 1; by < warp_size; by *= 2) {
    const stretch<A> earlier = on_gpu::from_below(own, by);
    if (lane_index() >= by) own = join(earlier, own);
  }
  stretch<A>* const before_warp = shared_array<stretch<A>, warps>();
  if (lane_index() == warp_size - 1) before_warp[warp_index()] = own;
  __syncthreads();
  if (warp_index() == 0) {
    stretch<A> tile;
    stretch<A> before_lane;
#pragma unroll 1
    for (unsigned w = 0; w < warps; ++w) {
      if (w == lane_index()) before_lane = tile;
      tile = join(tile, before_warp[w]);
    }
    stretch<A> first;
    if (blockIdx.x == 0 && span.carry_in != nullptr) first = *span.carry_in;
    first.runs_and_open &= 1;
    const stretch<A> before = tiles.prefix(first, tile, join);
    __syncwarp();
    if (lane_index() < warps) before_warp[lane_index()] = join(before, before_lane);
    if (lane_index() == 0 && blockIdx.x == gridDim.x - 1) *span.carry_out = join(before, tile);
  }
  __syncthreads();
  const stretch<A> earlier = on_gpu::from_below(own, 1);
  return lane_index() == 0 ? before_warp[warp_index()] : join(before_warp[warp_index()], earlier);
}

// A warp loads its elements in rows, and turns them through shared memory so that each thread walks
// consecutive ones. An element looks at the key after it, not the one before, which an in-place call may have
// overwritten.
template <class Tile, class Keys, class Equal, class Values, class Op, class Init, class Sink>
__global__ void __launch_bounds__(Tile::threads, resident_tiles<typename Tile::element>)
    scan_kernel(scan_span<typename Tile::element> span, look_back<stretch<typename Tile::element>> tiles,
                Keys keys, Equal equal, Values values, Op op, Init init, Sink sink) {
  using A = typename Tile::element;
  constexpr unsigned items = Tile::items;
  const unsigned lane = lane_index();
  const std::size_t first =
      span.begin + std::size_t{blockIdx.x} * Tile::size + warp_index() * warp_size * items;
  const unsigned count =
      first < span.end ? min(static_cast<unsigned>(span.end - first), warp_size * items) : 0;
  A* const turned = shared_array<A, Tile::size>() + warp_index() * warp_size * items;

  raw<A> held[items];
  unsigned row_ends = 0;  // Bit k: this lane's element of row k ends a run.
  const auto load = [&](auto whole) {
#pragma unroll
    for (unsigned k = 0; k < items; ++k) {
      const std::size_t i =
          whole.value ? first + lane + k * warp_size : first + min(k * warp_size + lane, count - 1);
      held[k].value = detail::as<A>(values[i]);
      if constexpr (present<Keys>) {
        const bool differs = !equal(keys[i], keys[whole.value ? i + 1 : clamped(i + 1, span.total)]);
        row_ends |= (differs || (!whole.value && i + 1 == span.total) ? 1U : 0U) << k;
      }
    }
  };
  if (count == warp_size * items && first + count < span.total) {
    load(whole_rows<true>{});
  } else if (count != 0) {
    load(whole_rows<false>{});
  }

  unsigned ends = 0;  // Bit k: the k-th of this thread's consecutive elements ends a run.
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
  }
  __syncwarp();

  // Each element becomes its run's total so far among this thread's elements; what came before is added
  // afterwards.
  A* const own = turned + lane * items;
  const unsigned owned = count > lane * items ? min(count - lane * items, items) : 0;
  ends &= (1U << owned) - 1;
  stretch<A> walked;
#pragma unroll
  for (unsigned k = 0; k < items; ++k) {
    held[k].value = own[k];
    if (k >= owned) continue;
    if (k != 0 && (ends >> (k - 1) & 1) == 0)
      held[k].value = detail::combine<A>(op, walked.total.value, held[k].value);
    walked.total.value = held[k].value;
  }
  if (owned != 0) walked.runs_and_open = __popc(ends) << 1 | (~ends >> (owned - 1) & 1);
  const stretch<A> before =
      on_gpu::scan_threads<Tile::threads>(walked, join_stretches<A, Op>{op}, span, tiles);

  const unsigned first_run = on_gpu::from_lane(before.runs(), 0);
  const unsigned carried =
      before.open() ? (ends ^ (ends - 1)) : 0;  // Bit k: the run from before reaches element k.
  A* next_total = turned + (before.runs() - first_run);
  [[maybe_unused]] raw<A> previous = before.total;
#pragma unroll
  for (unsigned k = 0; k < items; ++k) {
    if (Sink::packs ? (ends >> k & 1) == 0 : k >= owned) continue;
    const A total =
        (carried >> k & 1) != 0 ? detail::combine<A>(op, before.total.value, held[k].value) : held[k].value;
    if constexpr (Sink::packs) {
      *next_total++ = total;
    } else if constexpr (present<Init>) {
      const bool continues = k == 0 ? before.open() : (ends >> (k - 1) & 1) == 0;
      own[k] = continues ? detail::combine<A>(op, init, previous.value) : init;
      previous.value = total;
    } else {
      own[k] = total;
    }
  }
  __syncwarp();

  if constexpr (Sink::packs) {
    const unsigned end_run = on_gpu::from_lane(before.runs() + walked.runs(), warp_size - 1);
#pragma unroll 1
    for (unsigned j = lane; j < end_run - first_run; j += warp_size) sink.put(first_run + j, turned[j]);
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == Tile::threads - 1) sink.finish(end_run);
  } else {
#pragma unroll
    for (unsigned k = 0; k < items; ++k) {
      if (k * warp_size + lane < count) sink.put(first + k * warp_size + lane, turned[k * warp_size + lane]);
    }
  }
}

template <class A, class Keys, class Equal, class Values, class Op, class Init, class Sink>
void scan_piece(piece& part, const Keys& keys, const Equal& equal, const Values& values, const Op& op,
                const Init& init, const Sink& sink) {
  using tile = scan_tile<A, Values>;
  auto* const carries = part.scratch.take<stretch<A>>(2);
  const scan_span<A> span{part.begin, part.end, part.total,
                          part.number == 0 ? nullptr : carries + (part.number + 1) % 2,
                          carries + part.number % 2};
  on_gpu::launch(part, scan_kernel<tile, Keys, Equal, Values, Op, Init, Sink>,
                 {divide_up(part.length(), tile::size), tile::threads}, span,
                 look_back<stretch<A>>(part, divide_up(part.longest, tile::size)), keys, equal, values, op,
                 init, sink);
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
