// Element-wise calls, reductions, scans and histograms over all ranks. Each takes an optional policy first,
// which places this rank's part.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "yoke/elementwise.hpp"
#include "yoke/histogram.hpp"
#include "yoke/mpi/vector.hpp"
#include "yoke/reduce.hpp"
#include "yoke/scan.hpp"
#ifdef __CUDACC__
#include "yoke/cuda/tile_sums.cuh"
#endif

namespace yoke::detail {

namespace on_cpu {
struct tile_sums {
  template <class Crew, class In, class A>
  static void run(Crew crew, std::size_t n, const In& in, A* sums) {
    on_cpu::sum_each_tile(crew, n, in, sums);
  }
};
}  // namespace on_cpu

#ifndef __CUDACC__
namespace on_gpu {
inline namespace without_nvcc {
using tile_sums = needs_nvcc;
}  // namespace without_nvcc
}  // namespace on_gpu
#endif

/// `Body` on this rank's part of each distributed vector.
template <class Body>
struct on_own_parts {
  template <class Call, class... A>
    requires((distributed<A> || ...) && body_takes<Body, own_part_t<A>...>)
  static void run(const Call& call, A&... arguments) {
    detail::require_alike(arguments...);
    run_parts(call, detail::own_part(arguments)...);
  }

 private:
  template <class Call, class... A>
  static void run_parts(const Call& call, A&&... parts) {
    Body::run(call, parts...);
  }
};

/// A value that a rank with no elements does not have.
template <class T>
struct if_any {
  T value{};
  bool has = false;
};

/// `own[0] op own[1] ...`, since an operator has no identity to start from.
template <class A, class Call, class T, class Op>
if_any<A> fold_own(const Call& call, const subvector<const T>& own, const Op& op) {
  if (own.empty()) return {};
  const auto first = static_cast<A>(own.subspan(0, 1).read()[0]);
  const subvector<const T> rest = own.subspan(1);
  return {static_cast<A>(reduce_body::run(call, rest, first, op)), true};
}

/// `start op` the totals of the ranks below `end`.
template <class A, class Op>
if_any<A> fold_ranks(if_any<A> start, const if_any<A>& own, int end, const Op& op) {
  const std::vector<if_any<A>> totals = mpi::all_gather(own);
  for (const if_any<A>& next : std::span(totals).first(static_cast<std::size_t>(end))) {
    if (next.has) start = {start.has ? static_cast<A>(op(start.value, next.value)) : next.value, true};
  }
  return start;
}

struct distributed_reduce_body {
  /// A sum, of a distributed vector or of a range that each rank has a stretch of.
  template <class Call, class In, class Init = value_t<own_part_t<In>>>
    requires(range<own_part_t<In>> && number<value_t<own_part_t<In>>> && number<Init>)
  static reduce_accumulator_t<value_t<own_part_t<In>>, Init> run(const Call& call, In& in,
                                                                 const Init& init = {}) {
    using total = reduce_accumulator_t<value_t<own_part_t<In>>, Init>;
    const auto& own = detail::own_part(in);
    if constexpr (std::is_floating_point_v<total>) {
      return sum_in_order(call, detail::as_view(own), static_cast<total>(init));
    } else {
      total sum = reduce_body::run(call, own, static_cast<total>(mpi::rank() == 0 ? init : Init{}));
      mpi::all_sum(std::span(&sum, 1));
      return sum;
    }
  }

  template <class Call, class T, class Init, class Op>
  static reduce_accumulator_t<T, Init> run(const Call& call, const mpi::vector<T>& in, const Init& init,
                                           const Op& op) {
    using total = reduce_accumulator_t<T, Init>;
    const auto wide = detail::widened<T>(op);
    if constexpr (std::is_same_v<decltype(wide), const plus> && number<total>) {
      return run(call, in, init);
    } else {
      const if_any<total> own = detail::fold_own<total>(call, in.local(), op);
      return detail::fold_ranks<total>({static_cast<total>(init), true}, own, mpi::ranks(), wide).value;
    }
  }

 private:
  /// Every rank sums the sums of all tiles, as one process would.
  template <class Call, class View, class A>
  static A sum_in_order(const Call& call, const View& own, A init) {
    if (mpi::ranks() == 1) return reduce_body::run(call, own, init);
    const std::size_t tiles = divide_up(own.size(), sum_tile);
    std::vector<std::size_t> starts{0};
    for (const std::size_t count : mpi::all_gather(tiles)) starts.push_back(starts.back() + count);
    std::vector<A> sums(starts.back());
    if (tiles != 0) {
      call.template run<kernels<on_cpu::tile_sums, on_gpu::tile_sums>>(
          {.n = own.size(), .grain = 0}, detail::reads(own),
          detail::writes_all(leaf<A>(sums.data() + starts[mpi::rank()], tiles), tiles));
    }
    detail::share_elements(sums.data(), starts);
    return sums.empty() ? init : init + on_cpu::sum_levels(sums.data(), sums.size());
  }
};

struct distributed_inclusive_scan_body {
  template <class Call, class T, class U, class Op = plus>
  static void run(const Call& call, const mpi::vector<T>& in, mpi::vector<U>& out, const Op& op = {}) {
    detail::require_alike(in, out);
    const subvector<const T> from = in.local();
    const subvector<U> to = out.local();
    inclusive_scan_body::run(call, from, to, op);
    if_any<U> own;
    if (!to.empty()) own = {to.subspan(to.size() - 1).read()[0], true};
    const if_any<U> before = detail::fold_ranks<U>({}, own, mpi::rank(), op);
    if (!before.has) return;
    const auto carries = views::repeat(before.value, to.size());
    transform_body::run(call, carries, to, to, op);
  }
};

struct distributed_exclusive_scan_body {
  template <class Call, class T, class U, class Init, class Op = plus>
  static void run(const Call& call, const mpi::vector<T>& in, mpi::vector<U>& out, const Init& init,
                  const Op& op = {}) {
    using total = reduce_accumulator_t<T, Init, U>;
    detail::require_alike(in, out);
    const subvector<const T> from = in.local();
    const subvector<U> to = out.local();
    const if_any<total> before =
        detail::fold_ranks<total>({static_cast<total>(init), true}, detail::fold_own<total>(call, from, op),
                                  mpi::rank(), detail::widened<T>(op));
    exclusive_scan_body::run(call, from, to, before.value, op);
  }
};

struct distributed_histogram_body {
  template <class Call, class In, range Counts, number Low, number High>
    requires(range<own_part_t<In>> && writable_memory<Counts> && std::is_integral_v<value_t<Counts>>)
  static void run(const Call& call, In& in, Counts& counts, const Low& low, const High& high) {
    using count = value_t<Counts>;
    const auto& own = detail::own_part(in);
    std::vector<std::uint64_t> wide(detail::as_view(counts).size());
    histogram_body::run(call, own, wide, low, high);
    mpi::all_sum(std::span(wide));
    if (*std::max_element(wide.begin(), wide.end()) > static_cast<std::uint64_t>(highest<count>))
      fail("a count does not fit in the type of the counts");
    const std::vector<count> narrow(wide.begin(), wide.end());
    copy_body::run(call, narrow, counts);
  }
};

}  // namespace yoke::detail

namespace yoke::mpi {
inline namespace YOKE_DETAIL_COMPILER {

// As Yoke's own. Any range may be a distributed vector, and any other is this rank's part, such as
// `v.indices()`.
inline constexpr detail::algorithm<detail::on_own_parts<detail::for_each_body>> for_each{"mpi::for_each"};
inline constexpr detail::algorithm<detail::on_own_parts<detail::transform_body>> transform{"mpi::transform"};
inline constexpr detail::algorithm<detail::on_own_parts<detail::copy_body>> copy{"mpi::copy"};
inline constexpr detail::algorithm<detail::on_own_parts<detail::fill_body>> fill{"mpi::fill"};

/// `reduce(in[, init[, op]])`, on every rank. A floating sum has the bits of `yoke::reduce` over the whole,
/// for any number of ranks. Without `op`, `in` may be a view of `local()` parts.
inline constexpr detail::algorithm<detail::distributed_reduce_body> reduce{"mpi::reduce"};

/// `inclusive_scan(in, out[, op])`, whose totals are of `out`'s type.
inline constexpr detail::algorithm<detail::distributed_inclusive_scan_body> inclusive_scan{
    "mpi::inclusive_scan"};

/// `exclusive_scan(in, out, init[, op])`
inline constexpr detail::algorithm<detail::distributed_exclusive_scan_body> exclusive_scan{
    "mpi::exclusive_scan"};

/// `histogram(in, counts, low, high)`: every rank gets all the counts, in an ordinary range.
inline constexpr detail::algorithm<detail::distributed_histogram_body> histogram{"mpi::histogram"};

}  // namespace YOKE_DETAIL_COMPILER
}  // namespace yoke::mpi
