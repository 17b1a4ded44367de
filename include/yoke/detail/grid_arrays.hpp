// A grid's layout in memory, and grids and constants as arguments of a call.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "yoke/detail/call.hpp"
#include "yoke/detail/cells.hpp"

namespace yoke::detail {

/// Where a rank's cells and their halo lie, in elements.
struct grid_layout {
  box own{};
  coordinate halo = 0;
  coordinate row = 1;    ///< From one row to the next.
  coordinate line = 0;   ///< With three axes, from one line of a row to the next.
  coordinate inset = 0;  ///< From the start of a row to its first cell.
  std::size_t axes = 1;

  grid_layout() = default;
  /// Long lines start on a cache line. Throws if the halo is negative or the whole too large to address.
  grid_layout(const box& cells, std::size_t axis_count, coordinate halo_width, std::size_t element);

  [[nodiscard]] std::size_t size() const { return start_of(own.high[0] + halo); }
  [[nodiscard]] std::size_t start_of(coordinate i) const {
    return static_cast<std::size_t>((i - own.low[0] + halo) * row);
  }
  /// The own cells, and `reach` more on each side.
  [[nodiscard]] box widened(coordinate reach) const;
  /// Throws unless a call over `cells`, with `rows_each` rows for each of its own, stays inside.
  void require_cover(const box& cells, coordinate rows_each) const;
};

/// A grid of for_each_index, and how it is used. `T` is const if it is read.
template <class T, std::size_t N, class Grid>
class declared_grid {
 public:
  static constexpr std::size_t leaves = 1;
  static constexpr abilities can = leaf<T>::can;

  declared_grid(const Grid& source, const leaf<T>& memory, const grid_layout& layout, access mode,
                bool loaded)
      : source_(&source),
        memory_(memory),
        layout_(&layout),
        reach_(std::is_const_v<T> ? layout.halo : 0),
        mode_(mode),
        loaded_(loaded) {}

  /// Declares that the function looks at most `cells` past its own on any axis. With 0, the halo is left as
  /// it is.
  [[nodiscard]] declared_grid within(coordinate cells) const
    requires std::is_const_v<T>
  {
    if (cells < 0 || cells > layout_->halo)
      throw error("yoke::for_each_index: within() takes from 0 to the width of the grid's halo");
    declared_grid narrowed = *this;
    narrowed.reach_ = cells;
    return narrowed;
  }

  /// Declares that row i of the call touches rows `i * rows` up to `(i + 1) * rows`, as on a finer grid.
  [[nodiscard]] declared_grid per_index(coordinate rows) const {
    if (rows < 1) throw error("yoke::for_each_index: a footprint has at least one row for each index");
    declared_grid finer = *this;
    finer.rows_each_ = rows;
    return finer;
  }

  /// Declares that any of this rank's rows may be touched.
  [[nodiscard]] declared_grid anywhere() const {
    declared_grid whole = *this;
    whole.rows_each_ = 0;
    return whole;
  }

  /// For the kernel that fills the halo beside the rows, whose second coordinate is no cell's.
  [[nodiscard]] declared_grid with_sides() const {
    declared_grid widened = *this;
    widened.sides_ = true;
    return widened;
  }

  [[nodiscard]] const Grid& source() const { return *source_; }
  [[nodiscard]] coordinate reach() const { return reach_; }
  /// Rows at each end of a call over `rows` that may need the halo.
  [[nodiscard]] coordinate edge(coordinate rows) const {
    return rows_each_ == 0 && reach_ != 0 ? rows : reach_;
  }

  /// Narrowed to the rows that a call over `cells` touches.
  [[nodiscard]] declared_grid over(const box& cells) const {
    declared_grid sized = *this;
    sized.permitted_ = layout_->widened(sides_ ? layout_->halo : reach_);
    sized.first_ = (rows_each_ == 0 ? layout_->own.low[0] : cells.low[0] * rows_each_) - reach_;
    const coordinate end = (rows_each_ == 0 ? layout_->own.high[0] : cells.high[0] * rows_each_) + reach_;
    if (cells.length(0) == 0) {
      sized.memory_ = memory_.part(0, 0);
      return sized;
    }
    if (rows_each_ != 0 && !sides_) layout_->require_cover(cells, rows_each_);
    sized.memory_ = memory_.part(layout_->start_of(sized.first_), elements(end - sized.first_));
    // Only where every element of those rows is a cell of the call can their old contents be dropped.
    coordinate row_cells = rows_each_ == 1 ? 1 : 0;
    for (std::size_t axis = 1; axis < N; ++axis) row_cells *= cells.length(axis);
    if (mode_ == access::overwrite && row_cells != layout_->row) sized.mode_ = access::update;
    // A prefetch must stay inside the grid.
    sized.loaded_ = loaded_ && rows_each_ == 1;
    return sized;
  }

  // The operand starts `reach_` rows early, so all of a footprint's halo comes after its own rows.
  void describe(operand*& out) const {
    memory_.describe(out, {.mode = mode_, .apart = true, .per_index = elements(rows_each_), .halo = halo()});
  }

  template <class Binder>
  bound_cells<T, N> bind(Binder& from) const {
    const std::size_t own = from.first * elements(rows_each_);
    const auto skipped = static_cast<coordinate>(own - std::min(own, halo()));
    T* const origin = from.template pointer<T>() + (layout_->inset - skipped - first_ * layout_->row);
    return {origin, layout_->row, layout_->line, rows_each_, reach_, loaded_, &permitted_};
  }

 private:
  [[nodiscard]] std::size_t elements(coordinate rows) const {
    return static_cast<std::size_t>(rows * layout_->row);
  }
  [[nodiscard]] std::size_t halo() const { return rows_each_ == 0 ? 0 : elements(2 * reach_); }

  const Grid* source_;
  leaf<T> memory_;
  const grid_layout* layout_;
  coordinate reach_;
  coordinate rows_each_ = 1;
  coordinate first_ = 0;
  box permitted_{};
  access mode_;
  bool loaded_;
  bool sides_ = false;
};

template <class Array>
inline constexpr bool is_declared_grid = false;
template <class T, std::size_t N, class Grid>
inline constexpr bool is_declared_grid<declared_grid<T, N, Grid>> = true;

template <class T, std::size_t K>
struct declared_constants {
  static constexpr std::size_t leaves = 1;
  static constexpr abilities can = leaf<const T>::can;
  leaf<const T> memory;

  void describe(operand*& out) const { memory.describe(out, {.apart = true, .extent = K}); }
  template <class Binder>
  bound_constants<T, K> bind(Binder& from) const {
    return {from.template pointer<const T>()};
  }
};

}  // namespace yoke::detail
