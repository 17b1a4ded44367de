// for_each_index over extents: halos are brought up to date, with the rows that need none computed meanwhile.
#pragma once

#include <algorithm>
#include <cstddef>

#include "yoke/by_index.hpp"
#include "yoke/cpu/cells.hpp"
#include "yoke/detail/grid_arrays.hpp"
#include "yoke/detail/peers.hpp"
#ifdef __CUDACC__
#include "yoke/cuda/cells.cuh"
#endif

namespace yoke::detail {

#ifndef __CUDACC__
namespace on_gpu {
inline namespace without_nvcc {
template <std::size_t N>
using by_cell = needs_nvcc;
}  // namespace without_nvcc
}  // namespace on_gpu
#endif

template <class Array>
auto over_cells(const Array& array, [[maybe_unused]] const box& cells) {
  if constexpr (is_declared_grid<Array>) {
    return array.over(cells);
  } else {
    return array;
  }
}

/// Runs `f` over `cells`, whatever the state of the halos.
template <std::size_t N, class Call, class F, class... Array>
void run_cells(const Call& call, const box& cells, const F& f, const Array&... arrays) {
  std::size_t count = 1;
  for (std::size_t axis = 0; axis < N; ++axis) count *= static_cast<std::size_t>(cells.length(axis));
  if (count == 0) return;
  call.template run<kernels<on_cpu::by_cell<N>, on_gpu::by_cell<N>>>(
      {.n = static_cast<std::size_t>(cells.length(0)),
       .repeatable = !(depends_on_order<Array> || ...),
       .cost_follows = count},
      detail::pass(cells), detail::pass(detail::as_function<coordinate>(f)),
      detail::over_cells(arrays, cells)...);
}

template <std::size_t N>
struct for_each_cell_body {
  template <class Call, class F, class... Array>
  static void run(const Call& call, const extents<N>& over, const F& f, const Array&... arrays) {
    const box all = detail::box_of(over);
    operand_list<(std::size_t{0} + ... + Array::leaves)> described(detail::over_cells(arrays, all)...);
    const std::span<operand> list = described;
    [[maybe_unused]] std::size_t k = 0;
    (review(arrays, list[k++]), ...);
    check_overlap(list);

    halo_exchange exchange;
    const coordinate rows = all.length(0);
    const coordinate edge = std::max({coordinate{0}, prepare(call, exchange, rows, arrays)...});
    if (over.ranks() != nullptr) open_tallies(*over.ranks(), list);
    const auto run_rows = [&](coordinate from, coordinate to) {
      box part = all;
      part.low[0] = all.low[0] + from;
      part.high[0] = all.low[0] + to;
      detail::run_cells<N>(call, part, f, arrays...);
    };
    // Two more calls cost more than a small one could hide.
    constexpr std::size_t least_overlapped = std::size_t{1} << 15;
    if (exchange.start() && rows > 2 * edge && over.own_cells() >= least_overlapped) {
      run_rows(edge, rows - edge);
      exchange.finish();
      run_rows(0, edge);
      run_rows(rows - edge, rows);
    } else {
      exchange.finish();
      run_rows(0, rows);
    }
    if (over.ranks() != nullptr) close_tallies(*over.ranks(), list);
  }

 private:
  /// `described` is only for checks and for other ranks; each part of the call describes its own.
  template <class Array>
  static void review([[maybe_unused]] const Array& array, [[maybe_unused]] operand& described) {
    if constexpr (is_declared<Array>) {
      if (described.use.per_index != 0) fail("over extents, only a grid has a footprint");
      if (!array.over_ranks()) described.use.merge = merging::never;
    }
  }

  /// Returns how many rows at each end must wait for the exchange.
  template <class Call, class T, std::size_t M, class Grid>
  static coordinate prepare([[maybe_unused]] const Call& call, [[maybe_unused]] halo_exchange& exchange,
                            coordinate rows, const declared_grid<T, M, Grid>& array) {
    static_assert(M == N, "a grid must have as many axes as the extents of the call");
    if constexpr (std::is_const_v<T>) {
      if (array.reach() != 0) array.source().fill_halo(call, exchange);
    } else {
      array.source().outdate_halo();
    }
    return array.edge(rows);
  }
  template <class Call, class Array>
  static coordinate prepare(const Call& /*call*/, halo_exchange& /*exchange*/, coordinate /*rows*/,
                            const Array& /*array*/) {
    return 0;
  }
};

}  // namespace yoke::detail
