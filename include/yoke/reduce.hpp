// Algorithms that reduce a range to a value. Each takes an optional policy first.
//
// An operator need only be associative: it sees real elements, in order. Integers accumulate in 64 bits. A
// floating sum has the same bits on every device and with any number of threads.
#pragma once

#include <cstddef>
#include <type_traits>

#include "yoke/cpu/reduce.hpp"
#include "yoke/detail/accumulator.hpp"
#include "yoke/detail/call.hpp"
#include "yoke/detail/guided.hpp"
#include "yoke/views.hpp"
#ifdef __CUDACC__
#include "yoke/cuda/elementwise.cuh"
#include "yoke/cuda/reduce.cuh"
#else
#include "yoke/cuda/without_nvcc.hpp"
#endif

namespace yoke {
namespace detail {

/// A variable that a kernel sets.
template <class T>
used<leaf<T>, true> sets(T& result) {
  return detail::writes_all(leaf<T>(&result, 1), 1);
}

/// The shape of a reduction whose slices leave a `Partial` for each tile.
template <class Partial>
shape in_tiles(std::size_t n) {
  return {.n = n, .grain = sum_tile, .joins = joining::partials, .partial_bytes = sizeof(Partial)};
}

template <class In, class Init, class Out, class Op,
          class A = reduce_accumulator_t<In, Init, std::conditional_t<present<Out>, Out, Init>>>
struct reduce_rule : accumulating<A> {
  template <class Cpu, class Gpu>
  using with = kernels<Cpu, Gpu, converting<In, A>, converting<A, Out>>;

  static auto function(const Op& op) {
    return detail::pass(detail::as_function<A, A>(detail::widened<In>(op)));
  }
  static auto start(const Init& init) { return detail::pass(static_cast<A>(init)); }
};

struct reduce_into_body {
  template <class Call, range In, output_range Out, class Init = value_t<In>, class Op = plus>
  static void run(const Call& call, In& in, Out& out, const Init& init = {}, const Op& op = {}) {
    using rule = reduce_rule<value_t<In>, Init, value_t<Out>, Op>;
    const auto from = detail::as_view(in);
    const auto to = detail::as_view(out);
    require_output(to.size(), 1);
    using partial =
        tile_result<typename rule::accumulator, typename decltype(rule::function(op).value)::host_half>;
    call.template run<typename rule::template with<on_cpu::reduce, on_gpu::reduce>>(
        in_tiles<partial>(from.size()), detail::reads(from), rule::function(op), rule::start(init),
        detail::writes_all(to, 1));
  }
};

struct reduce_body {
  template <class Call, range In, class Init = value_t<In>, class Op = plus>
  static reduce_accumulator_t<value_t<In>, Init> run(const Call& call, In& in, const Init& init = {},
                                                     const Op& op = {}) {
    using accumulator = reduce_accumulator_t<value_t<In>, Init>;
    auto total = static_cast<accumulator>(init);
    const leaf<accumulator> out(&total, 1);
    reduce_into_body::run(call, in, out, accumulator(total), op);
    return total;
  }
};

struct segmented_reduce_body {
  template <class Call, dense_range In, dense_range Offsets, output_range Out, class Init = value_t<In>,
            class Op = plus>
    requires std::is_integral_v<value_t<Offsets>>
  static void run(const Call& call, In& in, Offsets& offsets, Out& out, const Init& init = {},
                  const Op& op = {}) {
    using rule = reduce_rule<value_t<In>, Init, value_t<Out>, Op>;
    const auto from = detail::as_view(in);
    const auto bounds = detail::as_view(offsets);
    const auto to = detail::as_view(out);
    const std::size_t n = std::max<std::size_t>(bounds.size(), 1) - 1;
    require_output(to.size(), n);
    call.template run<typename rule::template with<on_cpu::checked<on_cpu::segmented_reduce>,
                                                   on_gpu::checked<on_gpu::segmented_reduce>>>(
        guided({.n = n, .cost_follows = from.size() + n}),
        precondition(by_section(bounds, 1), segment_inside{from.size()}, n,
                     "offsets must not decrease, nor point outside the input"),
        by_section(from, 0), by_section(bounds, 1), rule::function(op), rule::start(init),
        detail::writes(to, n, access::update));
  }
};

/// How many elements a filtered view has.
template <class Call, class In>
std::size_t count_kept(const Call& call, const In& in) {
  const auto ones = in | views::transform(function<one, one, reach::anywhere>{});
  return reduce_body::run(call, ones);
}

struct count_if_body {
  template <class Call, range In, class P>
  static std::size_t run(const Call& call, In& in, const P& p) {
    return detail::count_kept(call, in | views::filter(p));
  }
};

}  // namespace detail

inline namespace YOKE_DETAIL_COMPILER {

/// `reduce(in[, init[, op]])`: `init op in[0] op in[1] ...`; by default a sum from zero.
inline constexpr detail::algorithm<detail::reduce_body> reduce{"reduce"};

/// `reduce_into(in, out[, init[, op]])`: the same into `out[0]`. It can be queued, so a loop need not wait
/// for it.
inline constexpr detail::algorithm<detail::reduce_into_body> reduce_into{"reduce_into"};

/// `segmented_reduce(in, offsets, out[, init[, op]])`: `out[s]` reduces `in[offsets[s]]` up to `in[offsets[s
/// + 1]]`. Offsets that decrease or point outside `in` throw, with `out` unchanged.
inline constexpr detail::algorithm<detail::segmented_reduce_body> segmented_reduce{"segmented_reduce"};

/// `count_if(in, p)`: how many elements `p` holds for.
inline constexpr detail::algorithm<detail::count_if_body> count_if{"count_if"};

}  // namespace YOKE_DETAIL_COMPILER
}  // namespace yoke
