// What the function of for_each_index gets for a grid, and what the kernels over extents share.
#pragma once

#include <cstddef>

#include "yoke/accessors.hpp"
#include "yoke/extents.hpp"

// For the steps between a vector loop and a stencil. Behind YOKE_DETAIL_FLAT, g++ 12 does not flatten the
// stencil's own helpers.
#if defined(__clang__) && !defined(__CUDACC__)
#define YOKE_DETAIL_CLANG_FLAT YOKE_DETAIL_FLAT
#else
#define YOKE_DETAIL_CLANG_FLAT
#endif

namespace yoke {
namespace detail {

/// Cells from `low` up to `high`, on as many axes as there are.
struct box {
  coordinate low[3];
  coordinate high[3];

  [[nodiscard]] YOKE_DETAIL_INLINE coordinate length(std::size_t axis) const {
    return high[axis] - low[axis];
  }
};

template <std::size_t N>
box box_of(const extents<N>& cells) {
  box made{};
  std::copy_n(cells.low().begin(), N, +made.low);
  std::copy_n(cells.high().begin(), N, +made.high);
  return made;
}

/// A cell, with its axes moved to the end of three.
struct cell_place {
  coordinate z = 0;
  coordinate y = 0;
  coordinate x = 0;
};

/// Throws unless `cell` is in `allowed`.
void check_cell(const box& allowed, std::span<const coordinate> cell);

}  // namespace detail

/// A grid inside a function: `u(i, j)` is a cell, and `T` is const for `read`.
template <class T, std::size_t N>
class cells {
 public:
  /// `origin` is where the cell `base` is, or would be.
  YOKE_DETAIL_INLINE cells(T* origin, coordinate row, coordinate line, const detail::box* check,
                           detail::cell_place base = {})
      : origin_(origin), row_(row), line_(line), check_(check), base_(base) {}

  YOKE_DETAIL_INLINE T& operator()(coordinate i) const
    requires(N == 1)
  {
    checked(i);
    return origin_[i - base_.x];
  }
  YOKE_DETAIL_INLINE T& operator()(coordinate i, coordinate j) const
    requires(N == 2)
  {
    checked(i, j);
    return origin_[(i - base_.y) * row_ + (j - base_.x)];
  }
  YOKE_DETAIL_INLINE T& operator()(coordinate i, coordinate j, coordinate k) const
    requires(N == 3)
  {
    checked(i, j, k);
    return origin_[(i - base_.z) * row_ + (j - base_.y) * line_ + (k - base_.x)];
  }

 private:
  template <class... At>
  YOKE_DETAIL_INLINE void checked([[maybe_unused]] At... at) const {
#ifndef __CUDA_ARCH__
    if (check_ != nullptr) check_out_of_line(*check_, at...);
#endif
  }

  // Takes values, since an array in the loop's body would keep it from vectorising.
  template <class... At>
  __attribute__((noinline, cold)) static void check_out_of_line(const detail::box& allowed, At... at) {
    detail::check_cell(allowed, point<N>{at...});
  }

  T* origin_;
  coordinate row_;
  coordinate line_;
  const detail::box* check_;
  detail::cell_place base_;
};

/// For `read_once`: `K` values that are the same for every cell.
template <class T, std::size_t K>
struct constants {
  T values[K];

  YOKE_DETAIL_INLINE const T& operator[](std::size_t k) const { return values[k]; }
};

namespace detail {

/// A grid on one device.
template <class T, std::size_t N>
struct bound_cells {
  T* origin;  ///< Where cell zero is, or would be.
  coordinate row;
  coordinate line;
  coordinate rows_each;  ///< For each row of the call; 0 if any row may be touched.
  coordinate reach;
  bool loaded;           ///< The function is expected to read it.
  const box* permitted;  ///< In host memory, for YOKE_CHECK.

  [[nodiscard]] YOKE_DETAIL_INLINE cells<T, N> at(std::size_t /*lane*/, const box* check = nullptr) const {
    return {origin, row, line, check};
  }
  YOKE_DETAIL_INLINE void close() const {}
};

template <class T, std::size_t K>
struct bound_constants {
  const T* data;
};

template <class T, std::size_t K>
struct loaded_constants {
  constants<T, K> held;

  [[nodiscard]] YOKE_DETAIL_INLINE const constants<T, K>& at(std::size_t /*lane*/) const { return held; }
  YOKE_DETAIL_INLINE void close() const {}
};

/// An array as a kernel's loop holds it: constants have left memory, so that what follows from them alone is
/// worked out once.
template <class Array>
YOKE_DETAIL_INLINE Array preloaded(const Array& array) {
  return array;
}
template <class T, std::size_t K>
YOKE_DETAIL_INLINE loaded_constants<T, K> preloaded(const bound_constants<T, K>& array) {
  loaded_constants<T, K> made;
  for (std::size_t k = 0; k < K; ++k) made.held.values[k] = array.data[k];
  return made;
}

/// Calls `f` with the last `N` of three coordinates.
YOKE_DETAIL_EITHER_SIDE
template <std::size_t N, class F, class... Accessor>
YOKE_HOST_DEVICE inline YOKE_DETAIL_CLANG_FLAT void visit_cell(const F& f, [[maybe_unused]] coordinate z,
                                                               [[maybe_unused]] coordinate y, coordinate x,
                                                               const Accessor&... accessors) {
  if constexpr (N == 1) {
    f(x, accessors...);
  } else if constexpr (N == 2) {
    f(y, x, accessors...);
  } else {
    f(z, y, x, accessors...);
  }
}

/// The cells of `count` rows, from `first` rows into `whole`, with the axes moved to the end of three.
template <std::size_t N>
box in_three_axes(box whole, std::size_t first, std::size_t count) {
  whole.low[0] += static_cast<coordinate>(first);
  whole.high[0] = whole.low[0] + static_cast<coordinate>(count);
  box made{{0, 0, 0}, {1, 1, 1}};
  std::copy_n(+whole.low, N, made.low + (3 - N));
  std::copy_n(+whole.high, N, made.high + (3 - N));
  return made;
}

}  // namespace detail
}  // namespace yoke
