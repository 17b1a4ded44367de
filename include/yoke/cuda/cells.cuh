// The GPU's for_each_index over extents.
#pragma once

#include <algorithm>
#include <bit>

#include "yoke/cuda/by_index.cuh"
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

template <std::size_t N, class F, class... Open>
__device__ __forceinline__ void run_tile(const tiling& tiles, const F& f, Open... open) {
  const box& part = tiles.part;
  if constexpr (N == 1) {
    coordinate x = part.low[2] + coordinate{blockIdx.x} * block_size * tiles.items + threadIdx.x;
    for (unsigned k = 0; k < tiles.items && x < part.high[2]; ++k, x += block_size) f(x, open.at(0)...);
  } else {
    const unsigned line = blockIdx.x / tiles.across;
    const unsigned plane = N == 3 ? line / tiles.down : 0;
    const coordinate x = part.low[2] + (coordinate{blockIdx.x - line * tiles.across} << tiles.width_bits) +
                         (threadIdx.x & ((1U << tiles.width_bits) - 1));
    const coordinate strip = coordinate{line - plane * tiles.down} * (block_size >> tiles.width_bits) +
                             (threadIdx.x >> tiles.width_bits);
    coordinate y = part.low[1] + strip * tiles.items;
    const coordinate room = x < part.high[2] ? part.high[1] - y : 0;
#pragma unroll 1
    for (int left = static_cast<int>(room < tiles.items ? room : tiles.items); left > 0; --left, ++y) {
      if (left > 1) (on_gpu::prefetch_line<N>(open, y + 1, x), ...);
      if constexpr (N == 2) {
        f(y, x, open.at(0)...);
      } else {
        f(part.low[0] + plane, y, x, open.at(0)...);
      }
    }
  }
  (open.close(), ...);
}

template <std::size_t N, class F, class... Array>
__global__ void __launch_bounds__(block_size)
    by_cell_kernel(tiling tiles, F f, block_array<Array>... arrays) {
  on_gpu::run_tile<N>(tiles, f, detail::preloaded(arrays.open())...);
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
      on_gpu::launch(part, by_cell_kernel<N, F, Array...>, grid, tiles, f, placed...);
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
