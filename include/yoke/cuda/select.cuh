// The GPU kernel that keeps the elements of a filter, in one launch. A tile writes only after every earlier
// tile has read, so the output may be the input.
#pragma once

#include "yoke/cuda/look_back.cuh"
#include "yoke/detail/operators.hpp"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

template <class T>
struct select_tile {
  using element = T;
  static constexpr unsigned threads = tile_threads<T>;
  static constexpr unsigned items = std::clamp<unsigned>(128 / sizeof(T), 1, 32);
  static constexpr unsigned size = threads * items;
};

struct select_span {
  std::size_t begin;
  std::size_t end;
  std::size_t appended;
  std::size_t capacity;
  std::size_t* count;
};

template <class Tile, class In, class Out>
__global__ void __launch_bounds__(Tile::threads, resident_tiles<typename Tile::element>(5))
    select_kernel(select_span span, look_back<unsigned> tiles, In in, Out out) {
  using T = typename Tile::element;
  constexpr unsigned items = Tile::items;
  constexpr unsigned warps = Tile::threads / warp_size;
  const unsigned lane = lane_index();
  const std::size_t first =
      span.begin + (std::size_t{blockIdx.x} * warps + warp_index()) * warp_size * items + lane;

  // Each warp packs its own elements in shared memory, so that they leave in whole rows.
  T* const packed = shared_array<T, Tile::size>() + warp_index() * warp_size * items;
  raw<T> held[items];
  unsigned kept = 0;
  const auto load = [&](auto whole) {
#pragma unroll
    for (unsigned k = 0; k < items; ++k) {
      const std::size_t i = first + k * warp_size;
      in.visit(whole.value ? i : clamped(i, span.end), [&](auto&& x) {
        held[k].value = detail::as<T>(x);
        kept |= whole.value || i < span.end ? 1U << k : 0;
      });
    }
  };
  if (first - lane + items * warp_size <= span.end) {
    load(whole_rows<true>{});
  } else if (first < span.end) {
    load(whole_rows<false>{});
  }
  unsigned count = 0;
#pragma unroll
  for (unsigned k = 0; k < items; ++k) {
    const bool keeps = (kept >> k & 1) != 0;
    const unsigned row = __ballot_sync(whole_warp, keeps);
    if (keeps) packed[count + __popc(row & ((1U << lane) - 1))] = held[k].value;
    count += __popc(row);
  }

  unsigned* const before_warp = shared_array<unsigned, warps, 1>();
  if (lane == 0) before_warp[warp_index()] = count;
  const unsigned through = tiles.scan<warps>(before_warp, 0, plus{});
  if (threadIdx.x == 0 && blockIdx.x == gridDim.x - 1) *span.count = span.appended + through;

  const std::size_t to = span.appended + before_warp[warp_index()];
#pragma unroll 4
  for (unsigned j = lane; j < count && to + j < span.capacity; j += warp_size)
    detail::store(out, to + j, packed[j]);
}

template <class T>
struct select : kernel {
  template <class In, class Out>
  static void run(piece& part, const In& in, const Out& out, std::size_t capacity) {
    using tile = select_tile<T>;
    on_gpu::launch(part, select_kernel<tile, In, Out>, {divide_up(part.length(), tile::size), tile::threads},
                   select_span{part.begin, part.end, part.appended, capacity, part.count},
                   look_back<unsigned>(part, divide_up(part.longest, tile::size)), in, out);
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
