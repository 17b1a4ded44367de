// The GPU's for_each_index over extents.
#pragma once

#include <algorithm>
#include <bit>

#include "yoke/cuda/by_index.cuh"
#include "yoke/cuda/descent.cuh"
#include "yoke/detail/cells.hpp"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

/// A block takes a tile of one plane. Each thread goes down `items` lines of it, so that a stencil finds the
/// lines above in its cache.
struct tiling {
  box part;
  unsigned width_bits = 0;
  unsigned across = 1;  ///< Tiles in a line.
  unsigned down = 1;    ///< Lines of tiles in a plane.
  unsigned items = 1;
  bool backwards = false;  ///< Every other call starts where the last ended, on what is still in the cache.
};

/// Starts the load of the line that the next step will be the first to need. The compiler cannot, since the
/// stores between might alias it.
template <std::size_t N, class Open>
__device__ __forceinline__ void prefetch_line([[maybe_unused]] const Open& array,
                                              [[maybe_unused]] coordinate y, [[maybe_unused]] coordinate x) {
  if constexpr (N == 2 && requires { array.rows_each; }) {
    if (array.loaded) prefetch(array.origin + (y + array.reach) * array.row + x);
  }
}

/// With one axis, a thread's `count` cells are a block apart.
template <std::size_t N, class F, class... Open>
__device__ __forceinline__ void run_lines(cell_place cell, int count, const F& f, Open... open) {
#pragma unroll 1
  for (; count > 0; --count, N == 1 ? cell.x += block_size : ++cell.y) {
    if (count > 1) (on_gpu::prefetch_line<N>(open, cell.y + 1, cell.x), ...);
    detail::visit_cell<N>(f, cell.z, cell.y, cell.x, open.at(0)...);
  }
  (open.close(), ...);
}

struct thread_share {
  cell_place first;
  int count;
};

template <std::size_t N>
__device__ __forceinline__ thread_share own_share(const tiling& tiles) {
  const box& part = tiles.part;
  const unsigned tile = tiles.backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  cell_place first;
  coordinate room = 0;
  if constexpr (N == 1) {
    first.x = part.low[2] + coordinate{tile} * block_size * tiles.items + threadIdx.x;
    room = (part.high[2] - first.x + block_size - 1) / coordinate{block_size};
  } else {
    const unsigned line = tile / tiles.across;
    const unsigned plane = N == 3 ? line / tiles.down : 0;
    const coordinate strip = coordinate{line - plane * tiles.down} * (block_size >> tiles.width_bits) +
                             (threadIdx.x >> tiles.width_bits);
    first.z = N == 3 ? part.low[0] + plane : 0;
    first.y = part.low[1] + strip * tiles.items;
    first.x = part.low[2] + (coordinate{tile - line * tiles.across} << tiles.width_bits) +
              (threadIdx.x & ((1U << tiles.width_bits) - 1));
    room = first.x < part.high[2] ? part.high[1] - first.y : 0;
  }
  return {first, static_cast<int>(room < tiles.items ? room : tiles.items)};
}

/// Only as parameters can the grids' `origins` be said not to alias, which the call has checked.
template <std::size_t N, class F, class... Array>
__global__ void __launch_bounds__(block_size)
    by_cell_kernel(tiling tiles, F f, block_array<Array>... arrays,
                   [[maybe_unused]] typename descent<N, Array>::origin __restrict__... origins) {
  // With more, two lines at a time take so many registers that too few threads are left.
  constexpr int few_grids = 4;
  const thread_share own = on_gpu::own_share<N>(tiles);
  if constexpr (N > 1 && (descent<N, Array>::grids + ... + 0) <= few_grids) {
    on_gpu::run_line_pairs<N>(own.first, own.count, f,
                              on_gpu::descend<N>(detail::preloaded(arrays.open()), origins, own.first)...);
  } else {
    on_gpu::run_lines<N>(own.first, own.count, f, detail::preloaded(arrays.open())...);
  }
}

template <std::size_t N>
struct by_cell : kernel {
  template <class F, class... Array>
  static void run(piece& part, const box& whole, const F& f, const Array&... arrays) {
    grid_shape grid{0};
    const auto launch_with = [&](const block_array<Array>&... placed) {
      // Each block that combines ends by merging its copies, so large ones call for few blocks.
      const std::size_t most_items = grid.shared_bytes <= 64 ? 16 : 128;
      tiling tiles{.part = detail::in_three_axes<N>(whole, part.of.first + part.begin, part.length())};
      grid.blocks = cut(tiles, part.multiprocessors, most_items);
      tiles.backwards = part.epoch % 2 != 0;
      on_gpu::launch(part, by_cell_kernel<N, F, Array...>, grid, tiles, f, placed...,
                     descent<N, Array>::origin_of(arrays)...);
    };
    launch_with(block_array<Array>(arrays, grid.shared_bytes)...);
  }

 private:
  /// Returns the number of tiles.
  static std::size_t cut(tiling& tiles, int multiprocessors, std::size_t most_items) {
    constexpr std::size_t widest = 256;
    const auto planes = static_cast<std::size_t>(tiles.part.length(0));
    const auto lines = static_cast<std::size_t>(tiles.part.length(1));
    const auto width = static_cast<std::size_t>(tiles.part.length(2));
    const std::size_t resident_threads = std::size_t{1024} * multiprocessors;
    const std::size_t items =
        std::clamp<std::size_t>(divide_up(planes * lines * width, resident_threads), 1, most_items);
    tiles.items = static_cast<unsigned>(items);
    if (N == 1) return divide_up(width, block_size * items);
    const std::size_t tile_width = std::bit_ceil(std::min(width, widest));
    tiles.width_bits = static_cast<unsigned>(std::countr_zero(tile_width));
    tiles.across = static_cast<unsigned>(divide_up(width, tile_width));
    tiles.down = static_cast<unsigned>(divide_up(lines, block_size / tile_width * items));
    return planes * tiles.down * tiles.across;
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
