// Algorithms in which each element stands alone. Each takes an optional policy first.
#pragma once

#include <cstddef>
#include <type_traits>

#include "yoke/adaptors.hpp"
#include "yoke/cpu/elementwise.hpp"
#include "yoke/detail/call.hpp"
#include "yoke/detail/guided.hpp"
#include "yoke/select.hpp"
#include "yoke/views.hpp"
#ifdef __CUDACC__
#include "yoke/cuda/elementwise.cuh"
#else
#include "yoke/cuda/without_nvcc.hpp"
#endif

namespace yoke {
namespace detail {

struct for_each_body {
  template <class Call, range R, class F>
  static void run(const Call& call, R& r, const F& f) {
    const auto in = detail::as_view(r);
    call.template run<kernels<on_cpu::each, on_gpu::each>>({in.size()},
                                                           detail::writes(in, in.size(), access::update),
                                                           detail::pass(detail::function_over<view_t<R>>(f)));
  }
};

template <class In>
using copy_result = std::conditional_t<view_t<In>::is_sparse, std::size_t, void>;

struct copy_body {
  template <class Call, range In, output_range Out>
  static copy_result<In> run(const Call& call, In& in, Out& out) {
    const auto from = detail::as_view(in);
    const auto to = detail::as_view(out);
    if constexpr (view_t<In>::is_sparse) {
      return detail::copy_kept(call, from, to);
    } else {
      require_output(to.size(), from.size());
      call.template run<kernels<on_cpu::map, on_gpu::map, converting<value_t<In>, value_t<Out>>>>(
          {from.size()}, detail::reads(from), detail::writes(to, from.size()));
    }
  }
};

struct transform_body {
  template <class Call, range In, output_range Out, class F>
  static copy_result<In> run(const Call& call, In& in, Out& out, const F& f) {
    const auto results = in | views::transform(f);
    return copy_body::run(call, results, out);
  }

  template <class Call, dense_range A, dense_range B, output_range Out, class F>
  static void run(const Call& call, A& a, B& b, Out& out, const F& f) {
    require_same_size(detail::as_view(a).size(), detail::as_view(b).size());
    const auto pairs = views::zip(a, b);
    run(call, pairs, out, f);
  }
};

struct fill_body {
  template <class Call, output_range Out, class T>
  static void run(const Call& call, Out& out, const T& x) {
    const std::size_t n = detail::as_view(out).size();
    const auto values = views::repeat(static_cast<value_t<Out>>(x), n == usage::everything ? 0 : n);
    copy_body::run(call, values, out);
  }
};

/// A copy in which `indices` must be below `limit`. The output keeps its contents if one is not.
template <bool Scatters, class Call, class Indices, class In, class Out>
void copy_indexed(const Call& call, const shape& size, const Indices& indices, std::size_t limit,
                  const In& in, const Out& out) {
  using checked_copy = kernels<on_cpu::checked<on_cpu::indexed_map<Scatters>>, on_gpu::checked<on_gpu::map>,
                               converting<typename In::value_type, typename Out::value_type>>;
  call.template run<checked_copy>(
      guided(size),
      precondition(detail::reads_apart(indices), index_below{limit}, size.n, index_out_of_range),
      detail::reads_apart(in), detail::writes(out, size.n, access::update));
}

template <class R>
concept index_range = dense_range<R> && std::is_integral_v<value_t<R>>;

struct gather_body {
  template <class Call, index_range Indices, dense_range In, output_range Out>
  static void run(const Call& call, Indices& indices, In& in, Out& out) {
    const auto picked = views::gather(indices, in);
    require_output(detail::as_view(out).size(), picked.size());
    detail::copy_indexed<false>(call, {.n = picked.size(), .work = 4}, picked.indices, picked.base.size(),
                                picked, detail::as_view(out));
  }
};

struct scatter_body {
  template <class Call, dense_range In, index_range Indices, output_range Out>
  static void run(const Call& call, In& in, Indices& indices, Out& out) {
    const auto places = views::gather(indices, out);
    require_same_size(detail::as_view(in).size(), places.size());
    detail::copy_indexed<true>(call, {.n = places.size(), .work = 4, .repeatable = false}, places.indices,
                               places.base.size(), detail::as_view(in), places);
  }
};

/// Swaps the two parts of a zip's element.
struct swap_parts {
  YOKE_DETAIL_EITHER_SIDE
  template <class Pair>
  YOKE_DETAIL_INLINE void operator()(const Pair& pair) const {
    const value_of_t<Pair> held = pair;
    detail::assign(yoke::get<0>(pair), yoke::get<1>(held));
    detail::assign(yoke::get<1>(pair), yoke::get<0>(held));
  }
};

struct reverse_body {
  template <class Call, mutable_range R>
  static void run(const Call& call, R& r) {
    const std::size_t n = detail::as_view(r).size();
    const auto pairs = views::zip(r | views::take(n / 2), r | views::drop(n - n / 2) | views::reverse);
    for_each_body::run(call, pairs, function<swap_parts, swap_parts, reach::anywhere>{});
  }
};

}  // namespace detail

inline namespace YOKE_DETAIL_COMPILER {

/// `for_each(r, f)`: `f(r[i])` for each i, in any order. `f` may change the elements of a range that is not
/// const.
inline constexpr detail::algorithm<detail::for_each_body> for_each{"for_each"};

/// `copy(in, out)`: `out[i] = in[i]`. A filtered input is packed, and its count returned.
inline constexpr detail::algorithm<detail::copy_body> copy{"copy"};

/// `transform(in, out, f)`, `transform(a, b, out, f)`: `copy` of `f`'s results. `a` and `b` have one size.
inline constexpr detail::algorithm<detail::transform_body> transform{"transform"};

/// `fill(out, x)`
inline constexpr detail::algorithm<detail::fill_body> fill{"fill"};

/// `gather(indices, in, out)`: `out[i] = in[indices[i]]`. An index outside `in` throws, with `out` unchanged.
inline constexpr detail::algorithm<detail::gather_body> gather{"gather"};

/// `scatter(in, indices, out)`: `out[indices[i]] = in[i]`; for a repeated index, any one of them. An index
/// outside `out` throws, with `out` unchanged.
inline constexpr detail::algorithm<detail::scatter_body> scatter{"scatter"};

/// `reverse(r)`: turns `r` back to front, by copying its elements.
inline constexpr detail::algorithm<detail::reverse_body> reverse{"reverse"};

}  // namespace YOKE_DETAIL_COMPILER
}  // namespace yoke
