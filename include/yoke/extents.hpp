// The shape of a grid, and the cells that for_each_index visits.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "yoke/detail/call.hpp"

namespace yoke {

/// A cell's place along one axis. It is signed, since a halo starts below zero.
using coordinate = std::ptrdiff_t;

template <std::size_t N>
using point = std::array<coordinate, N>;

namespace detail {

class peers;

/// Which rank has which rows.
struct division {
  peers* link;
  int rank;
  std::vector<coordinate> cuts;  ///< Rank r starts at `cuts[r]`; the last rank goes on to the end.
};

std::shared_ptr<const division> divide_cuts(const division& whole, coordinate divisor);

/// Throws if a size is negative, or if their product is too large to address.
void check_extents(std::span<const coordinate> sizes);

}  // namespace detail

/// The sizes of 1 to 3 axes, slowest first. A *row* is all the cells with one coordinate on the first axis.
template <std::size_t N>
class extents {
  static_assert(N >= 1 && N <= 3, "yoke::extents has 1 to 3 axes");

 public:
  extents() = default;
  template <std::integral... Size>
    requires(sizeof...(Size) == N)
  explicit(N == 1) extents(Size... sizes) : extents(point<N>{static_cast<coordinate>(sizes)...}) {}
  explicit extents(const point<N>& sizes, std::shared_ptr<const detail::division> ranks = nullptr)
      : sizes_(sizes), high_(sizes), ranks_(std::move(ranks)) {
    detail::check_extents(sizes_);
    if (!ranks_) return;
    const auto rank = static_cast<std::size_t>(ranks_->rank);
    low_[0] = std::min(ranks_->cuts[rank], sizes[0]);
    if (rank + 1 < ranks_->cuts.size()) high_[0] = std::min(ranks_->cuts[rank + 1], sizes[0]);
  }

  /// The size of an axis, over all ranks.
  coordinate operator[](std::size_t axis) const { return sizes_[axis]; }
  [[nodiscard]] const point<N>& sizes() const { return sizes_; }

  /// The cells that this process visits are those from `low()` up to `high()`: all of them, unless the
  /// extents come from `between` or from `mpi::distribute`.
  [[nodiscard]] const point<N>& low() const { return low_; }
  [[nodiscard]] const point<N>& high() const { return high_; }
  [[nodiscard]] std::size_t own_cells() const {
    std::size_t count = 1;
    for (std::size_t axis = 0; axis < N; ++axis) count *= static_cast<std::size_t>(high_[axis] - low_[axis]);
    return count;
  }

  /// Only those cells that are from `from` up to `to` on every axis.
  [[nodiscard]] extents between(const point<N>& from, const point<N>& to) const {
    extents part = *this;
    for (std::size_t axis = 0; axis < N; ++axis) {
      part.low_[axis] = std::clamp(from[axis], low_[axis], high_[axis]);
      part.high_[axis] = std::clamp(to[axis], part.low_[axis], high_[axis]);
    }
    return part;
  }

  /// Other sizes over the same ranks, where each rank's first row is divided by `divisor`. Throws if that
  /// leaves a remainder.
  [[nodiscard]] extents resized(const point<N>& sizes, coordinate divisor = 1) const {
    return extents(sizes, ranks_ && divisor != 1 ? detail::divide_cuts(*ranks_, divisor) : ranks_);
  }

  /// Null unless the rows are shared out among several ranks.
  [[nodiscard]] const detail::division* ranks() const { return ranks_.get(); }

 private:
  point<N> sizes_{};
  point<N> low_{};
  point<N> high_{};
  std::shared_ptr<const detail::division> ranks_;
};

template <std::integral... Size>
extents(Size...) -> extents<sizeof...(Size)>;

namespace detail {

/// Defined in grid.hpp.
template <std::size_t N>
struct for_each_cell_body;

/// Extents that also note where the call is.
template <std::size_t N>
struct extents_at {
  const extents<N>& cells;
  location at;

  extents_at(const extents<N>& given, location here = location()) : cells(given), at(here) {}
};

inline namespace YOKE_DETAIL_COMPILER {
/// The overloads of for_each_index for `N` axes.
template <std::size_t N>
struct over_extents {
  template <is_policy Policy, class F, class... Array>
  void operator()(const Policy& where, extents_at<N> over, const F& f, const Array&... arrays) const {
    begin_call<for_each_cell_body<N>>({"for_each_index", over.at.file, over.at.line}, where, over.cells, f,
                                      arrays...);
  }

  template <class F, class... Array>
  void operator()(extents_at<N> over, const F& f, const Array&... arrays) const {
    (*this)(fastest, over, f, arrays...);
  }
};
}  // namespace YOKE_DETAIL_COMPILER

}  // namespace detail
}  // namespace yoke
