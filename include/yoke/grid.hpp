// A field of cells on 1 to 3 axes, with a halo that is kept up to date.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <mutex>
#include <span>
#include <vector>

#include "yoke/detail/by_cell.hpp"
#include "yoke/detail/halo.hpp"
#include "yoke/elementwise.hpp"
#include "yoke/vector.hpp"

namespace yoke {

/// Host access to a grid's own cells: `guard(i, j)`. It guards them as a vector's does.
template <class T, std::size_t N>
class grid_guard : public cells<T, N> {
 public:
  grid_guard(host_guard<T> rows, const detail::grid_layout& layout)
      : cells<T, N>(rows.data() + (layout.inset - layout.own.low[0] * layout.row), layout.row, layout.line,
                    nullptr),
        rows_(std::move(rows)) {}

 private:
  host_guard<T> rows_;
};

/// Cells that stay on the devices that use them, as a vector's elements do. Around them is a halo, which
/// for_each_index fills from the boundaries and from other ranks when a function needs it.
template <class T, std::size_t N>
class grid {
 public:
  using value_type = T;

  grid() = default;
  /// Every cell is `value`, and every end of every axis is `ends`.
  explicit grid(const yoke::extents<N>& shape, coordinate halo = 0, const boundary<T>& ends = {},
                const T& value = T())
      : shape_(shape.resized(shape.sizes())),
        layout_(detail::box_of(shape_), N, halo, sizeof(T)),
        storage_(layout_.size(), value) {
    sides_.halo = halo;
    for (std::size_t axis = 0; axis < N; ++axis) {
      sides_.sizes[axis] = shape[axis];
      set_boundary(axis, ends, ends);
    }
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a difference in padding only costs a fill
    state_.fixed_cells_set = std::memcmp(&ends.value, &value, sizeof(T)) == 0;
  }

  [[nodiscard]] const yoke::extents<N>& extents() const { return shape_; }
  [[nodiscard]] coordinate halo() const { return layout_.halo; }

  /// Sets what lies before and after an axis. Where fixed ends meet, the earlier axis has the corner.
  void set_boundary(std::size_t axis, const boundary<T>& low, const boundary<T>& high) {
    if (axis >= N) throw error("yoke::grid: set_boundary names an axis that the grid does not have");
    if ((low.kind == detail::boundary_kind::periodic) != (high.kind == detail::boundary_kind::periodic))
      throw error("yoke::grid: an axis is periodic at both ends or at neither");
    sides_.ends[axis][0] = low;
    sides_.ends[axis][1] = high;
    state_.current = state_.fixed_cells_set = false;
    if (axis == 0)
      state_.moves = detail::plan_halo_rows(shape_[0], halo(), low.kind, high.kind, shape_.ranks());
  }

  void swap(grid& other) noexcept { std::swap(*this, other); }
  friend void swap(grid& a, grid& b) noexcept { a.swap(b); }

  /// Brings this rank's cells to the host.
  [[nodiscard]] grid_guard<const T, N> read() const { return {own_rows(storage_).read(), layout_}; }
  /// As `read()`, to change them. Where there are several ranks, all of them call it.
  [[nodiscard]] grid_guard<T, N> write() {
    outdate_halo();
    return {own_rows(storage_).write(), layout_};
  }

  /// This rank's cells, with the last axis fastest.
  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<T> values(shape_.own_cells());
    const host_guard<const T> rows = own_rows(storage_).read();
    for_lines([&](std::size_t at, std::size_t dense, std::size_t n) {
      std::copy_n(rows.data() + at, n, values.data() + dense);
    });
    return values;
  }
  /// Sets them from such values. Throws if there are not as many.
  void assign(std::span<const T> values) {
    if (values.size() != shape_.own_cells()) throw error("yoke::grid: assign takes one value for each cell");
    outdate_halo();
    const host_guard<T> rows = own_rows(storage_).write();
    for_lines([&](std::size_t at, std::size_t dense, std::size_t n) {
      std::copy_n(values.data() + dense, n, rows.data() + at);
    });
  }

  // For the algorithms.
  [[nodiscard]] const detail::grid_layout& layout() const { return layout_; }
  /// A grid with this one's halo and boundaries.
  [[nodiscard]] grid like(const yoke::extents<N>& shape) const {
    grid made(shape, halo());
    for (std::size_t axis = 0; axis < N; ++axis)
      made.set_boundary(axis, sides_.ends[axis][0], sides_.ends[axis][1]);
    return made;
  }
  [[nodiscard]] subvector<T> rows(coordinate first, coordinate count) const {
    return storage_.subspan(layout_.start_of(first), static_cast<std::size_t>(count * layout_.row));
  }
  template <class Element>
  [[nodiscard]] detail::declared_grid<Element, N, grid> declare(detail::access mode, bool loaded) const {
    const detail::leaf<T> all = storage_.elements();
    return {*this, {all.where, all.count}, layout_, mode, loaded};
  }
  void outdate_halo() const {
    const std::scoped_lock lock(state_.lock);
    state_.current = false;
  }
  /// Does this rank's part, and leaves the rest to `exchange`.
  template <class Call>
  void fill_halo(const Call& call, detail::halo_exchange& exchange) const {
    const std::scoped_lock lock(state_.lock);
    if (state_.current) return;
    if (shape_.ranks() != nullptr) {
      const auto kind = [&](int end) { return static_cast<coordinate>(sides_.ends[0][end].kind); };
      exchange.join(*shape_.ranks(),
                    {shape_[0], layout_.row * coordinate{sizeof(T)}, halo(), kind(0), kind(1)});
    }
    if (shape_.own_cells() != 0) {
      if constexpr (N > 1) fill_sides(call);
      for (const detail::row_move& move : state_.moves) fill_row(call, move, exchange);
    }
    state_.current = state_.fixed_cells_set = true;
  }

 private:
  template <class Storage>
  auto own_rows(Storage& storage) const {
    return storage.subspan(layout_.start_of(layout_.own.low[0]),
                           static_cast<std::size_t>(layout_.own.length(0) * layout_.row));
  }

  /// `f(place in the own rows, place among the own cells, count)` for each line.
  template <class F>
  void for_lines(const F& f) const {
    const coordinate width = layout_.own.length(N - 1);
    const coordinate lines_each = N == 3 ? shape_[N - 2] : 1;
    for (coordinate line = 0; line * width < static_cast<coordinate>(shape_.own_cells()); ++line) {
      const coordinate at =
          layout_.inset + line / lines_each * layout_.row + line % lines_each * layout_.line;
      f(static_cast<std::size_t>(at), static_cast<std::size_t>(line * width),
        static_cast<std::size_t>(width));
    }
  }

  template <class Call>
  void fill_sides(const Call& call) const {
    bool repeats = false;
    for (std::size_t axis = 1; axis < N; ++axis) {
      for (const boundary<T>& end : sides_.ends[axis]) repeats |= end.kind != detail::boundary_kind::fixed;
    }
    if (!repeats && state_.fixed_cells_set) return;
    using filler = detail::side_filler<T, N>;
    constexpr detail::reach range = detail::abilities_of<T>.range;
    const detail::box each_row{{layout_.own.low[0], 0}, {layout_.own.high[0], sides_.count()}};
    detail::run_cells<2>(call, each_row, detail::function<filler, filler, range>{sides_, sides_},
                         declare<T>(detail::access::update, false).with_sides());
  }

  template <class Call>
  void fill_row(const Call& call, const detail::row_move& move, detail::halo_exchange& exchange) const {
    using kind = detail::row_move::kind;
    const subvector<T> row = rows(move.what == kind::send ? move.from : move.to, 1);
    if (move.what == kind::send || move.what == kind::receive) {
      exchange.add(move, row.elements().where, row.size() * sizeof(T));
    } else if (move.what == kind::copy) {
      const subvector<const T> source = rows(move.from, 1);
      detail::copy_body::run(call, source, row);
    } else if (!state_.fixed_cells_set) {
      detail::fill_body::run(call, row, sides_.ends[0][move.what == kind::fix_low ? 0 : 1].value);
    }
  }

  yoke::extents<N> shape_;
  detail::grid_layout layout_;
  mutable vector<T> storage_;  // Its halo is a cache.
  detail::side_filler<T, N> sides_{};
  mutable detail::halo_state state_;
};

/// A cell may read itself and its neighbours, as far as the halo is wide.
template <class T, std::size_t N>
auto read(const grid<T, N>& g) {
  return g.template declare<const T>(detail::access::read, true);
}

/// A cell may read and write itself.
template <class T, std::size_t N>
auto update(grid<T, N>& g) {
  return g.template declare<T>(detail::access::update, true);
}

/// As `update`, for a function that does not read the grid.
template <class T, std::size_t N>
auto write(grid<T, N>& g) {
  return g.template declare<T>(detail::access::update, false);
}

/// Every cell of the call is written before it is read.
template <class T, std::size_t N>
auto overwrite(grid<T, N>& g) {
  return g.template declare<T>(detail::access::overwrite, false);
}

/// The first `K` elements of `a`, as `constants` that are loaded once and not for each cell. With it, what
/// one call has summed steers the next without leaving the device.
template <std::size_t K, detail::memory R>
auto read_once(R&& a) {
  const auto all = detail::as_view(a);
  if (all.size() < K) throw error("yoke::read_once: the array is shorter than the count");
  return detail::declared_constants<detail::value_t<R>, K>{{all.where, K}};
}

}  // namespace yoke
