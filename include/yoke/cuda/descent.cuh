// How a GPU's thread goes down its lines of a tile, when the call has few grids.
#pragma once

#include "yoke/cuda/launch.cuh"
#include "yoke/detail/cells.hpp"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

/// An array that is no grid of the call's `N` axes, as a thread holds it.
template <std::size_t N, class Open>
struct descent {
  static constexpr int grids = 0;
  using origin = const void*;

  Open open;

  static origin origin_of(const Open& /*array*/) { return nullptr; }
  __device__ descent(const Open& array, origin /*unused*/, const cell_place& /*first*/) : open(array) {}

  __device__ decltype(auto) at(const cell_place& /*cell*/) { return open.at(0); }
  __device__ void fetch(int /*lines*/) const {}
  __device__ void step() {}
  __device__ void close() { open.close(); }
};

/// Addresses count from the thread's own cell, so that those of a stencil need no 64-bit product.
template <std::size_t N, class T>
class descent<N, bound_cells<T, N>> {
 public:
  static constexpr int grids = 1;
  using origin = T*;

  static origin origin_of(const bound_cells<T, N>& array) { return array.origin; }
  __device__ descent(const bound_cells<T, N>& array, origin unaliased, const cell_place& first)
      : array_(array),
        here_(unaliased + offset_of(first)),
        front_(array.origin + offset_of(first) + array.reach * stride()) {}

  [[nodiscard]] __device__ cells<T, N> at(const cell_place& cell) const {
    return {here_, array_.row, array_.line, nullptr, cell};
  }
  /// Starts the load of what the cell `lines` further on will be the first to need.
  __device__ void fetch(int lines) const {
    if (array_.loaded) prefetch(front_ + lines * stride());
  }
  __device__ void step() {
    here_ += stride();
    front_ += stride();
  }
  __device__ void close() const {}

 private:
  [[nodiscard]] __device__ coordinate stride() const { return N == 2 ? array_.row : array_.line; }
  [[nodiscard]] __device__ coordinate offset_of(const cell_place& cell) const {
    return cell.z * array_.row + cell.y * stride() + cell.x;
  }

  bound_cells<T, N> array_;
  T* here_;
  const T* front_;  ///< A prefetch through `here_` would keep the compiler from moving its loads.
};

template <std::size_t N, class Open>
__device__ __forceinline__ descent<N, Open> descend(const Open& array,
                                                    typename descent<N, Open>::origin unaliased,
                                                    const cell_place& first) {
  return {array, unaliased, first};
}

/// Takes `count` lines two at a time, so that what they share is loaded once, and the rest together.
template <std::size_t N, class F, class... Descent>
__device__ __forceinline__ void run_line_pairs(cell_place cell, int count, const F& f, Descent... arrays) {
  const auto fetch_pair = [&](int lines) {
    (arrays.fetch(lines), ...);
    (arrays.fetch(lines + 1), ...);
  };
  const auto visit = [&] {
    detail::visit_cell<N>(f, cell.z, cell.y, cell.x, arrays.at(cell)...);
    (arrays.step(), ...);
    ++cell.y;
  };
  if (count >= 2) fetch_pair(0);
#pragma unroll 1
  for (; count >= 2; count -= 2) {
    if (count >= 4) fetch_pair(2);
    visit();
    visit();
  }
  if (count == 1) visit();
  (arrays.close(), ...);
}

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
