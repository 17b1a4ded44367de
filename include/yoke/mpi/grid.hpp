// Grids whose rows are shared out among the ranks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "yoke/grid.hpp"
#include "yoke/mpi/job.hpp"

namespace yoke::detail {

/// Null for a job of one rank.
std::shared_ptr<const division> divide_rows(coordinate rows, coordinate multiple);

/// Where each rank's rows start in an array of `row` elements for each, and then its size.
std::vector<std::size_t> row_starts(const division& ranks, coordinate rows, std::size_t row);

/// Moves rows of `row` bytes from the ranks that have them under `before` to those that do under `after`.
void move_rows(const division& before, const division& after, coordinate rows, std::size_t row,
               const void* from, void* to);

template <std::size_t N>
std::vector<std::size_t> cell_starts(const extents<N>& cells) {
  std::size_t row = 1;
  for (std::size_t axis = 1; axis < N; ++axis) row *= static_cast<std::size_t>(cells[axis]);
  return detail::row_starts(*cells.ranks(), cells[0], row);
}

}  // namespace yoke::detail

namespace yoke::mpi {

/// The same sizes, with the rows shared out; each rank's start on a `multiple`. A grid of these extents holds
/// this rank's rows, and for_each_index over them visits those, exchanges halos, and combines `sum_into` and
/// its kin over all ranks. Coordinates stay those of the whole.
template <std::size_t N>
extents<N> distribute(const extents<N>& cells, coordinate multiple = 1) {
  return extents<N>(cells.sizes(), detail::divide_rows(cells[0], multiple));
}

/// Shares a distributed grid's rows out anew, as `cells` are, which must be distributed and have its sizes.
/// Both the old rows and the new are held meanwhile.
template <class T, std::size_t N>
void redistribute(grid<T, N>& g, const extents<N>& cells) {
  const extents<N>& old = g.extents();
  if (old.sizes() != cells.sizes()) throw error("yoke::mpi::redistribute: the sizes differ from the grid's");
  if (ranks() == 1) return;
  if (old.ranks() == nullptr || cells.ranks() == nullptr)
    throw error("yoke::mpi::redistribute: the grid and the extents must both be distributed");
  grid<T, N> moved = g.like(cells);
  const auto own_rows = [](const grid<T, N>& of) {
    return of.rows(of.extents().low()[0], of.layout().own.length(0));
  };
  detail::move_rows(*old.ranks(), *cells.ranks(), old[0],
                    static_cast<std::size_t>(g.layout().row) * sizeof(T), own_rows(g).read().data(),
                    own_rows(moved).write().data());
  g = std::move(moved);
}

/// All cells, with the last axis fastest, on rank 0; nothing on the others.
template <class T, std::size_t N>
std::vector<T> gather(const grid<T, N>& g) {
  std::vector<T> values = g.to_vector();
  if (g.extents().ranks() == nullptr) return rank() == 0 ? std::move(values) : std::vector<T>();
  const std::vector<std::size_t> starts = detail::cell_starts(g.extents());
  std::vector<detail::message> messages;
  if (rank() == 0) {
    values.resize(starts.back());
    for (int r = 1; r < ranks(); ++r)
      messages.push_back(detail::receiving(r, values.data() + starts[r], starts[r + 1] - starts[r]));
  } else {
    messages.push_back(detail::sending(0, values.data(), values.size()));
  }
  detail::exchange<T>(detail::call_mark::kind::gather, starts, messages);
  return rank() == 0 ? std::move(values) : std::vector<T>();
}

/// Sets a distributed grid from rank 0's `values`, which are as `gather` gives them.
template <class T, std::size_t N>
void scatter(std::span<const std::type_identity_t<T>> values, grid<T, N>& g) {
  if (g.extents().ranks() == nullptr) {
    if (ranks() != 1) throw error("yoke::mpi::scatter: the grid is not distributed");
    return g.assign(values);
  }
  const std::vector<std::size_t> starts = detail::cell_starts(g.extents());
  if (rank() == 0 && values.size() != starts.back())
    throw error("yoke::mpi::scatter: rank 0 must give one value for each cell");
  std::vector<T> own(g.extents().own_cells());
  std::vector<detail::message> messages{detail::receiving(0, own.data(), own.size())};
  for (int r = 0; rank() == 0 && r < ranks(); ++r)
    messages.push_back(detail::sending(r, values.data() + starts[r], starts[r + 1] - starts[r]));
  detail::exchange<T>(detail::call_mark::kind::scatter, starts, messages);
  g.assign(own);
}

/// For a grid that each rank holds whole, after a call over `written`: gives every rank the rows that the
/// others wrote.
template <class T, std::size_t N>
void share_rows(grid<T, N>& whole, const extents<N>& written) {
  if (written.ranks() == nullptr) return;
  if (whole.extents().ranks() != nullptr || written[0] > whole.extents()[0])
    throw error("yoke::mpi::share_rows: each rank must hold all of the rows");
  whole.outdate_halo();
  const auto row = static_cast<std::size_t>(whole.layout().row);
  detail::share_elements(whole.rows(0, written[0]).write().data(),
                         detail::row_starts(*written.ranks(), written[0], row));
}

}  // namespace yoke::mpi
