// Algorithms on order. Each takes an optional policy first.
//
// A comparison is a strict weak order, and `<` by default. Whatever it is, floating-point NaNs count as equal
// and come last.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "yoke/cpu/bounds.hpp"
#include "yoke/cpu/sort.hpp"
#include "yoke/cpu/top.hpp"
#include "yoke/cuda/precompiled.hpp"
#include "yoke/elementwise.hpp"
#ifdef __CUDACC__
#include "yoke/cuda/sort.cuh"
#else
#include "yoke/cuda/without_nvcc.hpp"
#endif

namespace yoke {
namespace detail {

/// Sorts `keys`, and `values` with them unless they are `discard`.
template <class Call, class Keys, class Values, class Less>
void run_sort(const Call& call, const Keys& keys, const Values& values, const Less& before, bool stable) {
  using key = typename Keys::value_type;
  constexpr bool by_key = present<typename Values::value_type>;
  const auto compare = detail::as_function<key, key>(before);
  using order = typename decltype(compare)::host_half;
  const std::size_t n = keys.size();
  if constexpr (by_key) require_same_size(n, values.size());
  const auto in_place = [n](const auto& view) { return detail::writes_all(view, n, access::update); };

  if constexpr (number<key> && one_of<order, less, greater>) {
    call.template run<kernels<on_cpu::number_sort, on_gpu::number_sort>>(
        {.n = n, .grain = 0, .work = 12, .joins = joining::buckets}, in_place(keys), in_place(values),
        detail::pass(number_order{number_type_of<key>, std::is_same_v<order, greater>, stable}));
  } else {
    const auto sort_rows = [&]<class Rows>(const Rows& rows) {
      using row = typename Rows::value_type;
      call.template run<kernels<on_cpu::comparison_sort<row, by_key>, on_gpu::comparison_sort<row, by_key>>>(
          {.n = n, .grain = 0, .work = 60, .joins = joining::buckets}, in_place(rows), detail::pass(compare));
    };
    if constexpr (by_key) {
      sort_rows(views::zip(keys, values));
    } else {
      sort_rows(keys);
    }
  }
}

template <bool Stable>
struct sort_body {
  template <class Call, mutable_range R, class Less = less>
  static void run(const Call& call, R& r, const Less& before = {}) {
    detail::run_sort(call, detail::as_view(r), discard, before, Stable);
  }
};

struct sort_by_key_body {
  template <class Call, mutable_range Keys, mutable_range Values, class Less = less>
  static void run(const Call& call, Keys& keys, Values& values, const Less& before = {}) {
    detail::run_sort(call, detail::as_view(keys), detail::as_view(values), before, true);
  }
};

struct merge_body {
  template <class Call, dense_range A, dense_range B, output_range Out, class Less = less>
  static void run(const Call& call, A& a, B& b, Out& out, const Less& before = {}) {
    const auto first = detail::as_view(a);
    const auto second = detail::as_view(b);
    const std::size_t n = first.size() + second.size();
    require_output(detail::as_view(out).size(), n);
    call.template run<kernels<on_cpu::merge, on_gpu::merge, converting<value_t<A>, value_t<Out>>,
                              converting<value_t<B>, value_t<Out>>>>(
        guided({.n = n, .work = 4}), by_section(first, 0), by_section(second, 1),
        detail::pass(detail::as_function<value_t<A>, value_t<B>>(before)),
        detail::writes(detail::as_view(out), n));
  }
};

template <bool Upper>
struct bounds_body {
  template <class Call, dense_range Sorted, dense_range Queries, output_range Out, class Less = less>
    requires std::is_integral_v<value_t<Out>>
  static void run(const Call& call, Sorted& sorted, Queries& queries, Out& out, const Less& before = {}) {
    const auto among = detail::as_view(sorted);
    const auto asked = detail::as_view(queries);
    require_output(detail::as_view(out).size(), asked.size());
    if (among.size() > static_cast<std::size_t>(highest<value_t<Out>>))
      fail("an index may not fit in the output's type");
    call.template run<kernels<on_cpu::bounds<Upper>, on_gpu::bounds<Upper>>>(
        {.n = asked.size(), .work = 20}, detail::reads_any(among), detail::pass(among.size()),
        detail::reads(asked), detail::pass(detail::as_function<value_t<Sorted>, value_t<Queries>>(before)),
        detail::writes(detail::as_view(out), asked.size()));
  }
};

/// The first element of a temporary, wherever it is.
template <class T>
T element_at(const leaf<T>& place) {
  return host_guard<const T>({place.where, 1})[0];
}

struct times {
  std::size_t factor;
  YOKE_DETAIL_INLINE std::size_t operator()(std::size_t i) const { return i * factor; }
};

template <class T, class Less>
struct not_after {
  T limit;
  nans_last<Less> less;
  YOKE_DETAIL_EITHER_SIDE
  template <class X>
  YOKE_DETAIL_INLINE bool operator()(const X& x) const {
    // With no branch, so that it vectorises.
    if constexpr (std::is_floating_point_v<T> && one_of<Less, detail::less, greater>) {
      return (int{detail::is_nan(limit)} | (int{!detail::is_nan(x)} & int{!less.less(limit, x)})) != 0;
    } else {
      return !less(limit, x);
    }
  }
};

/// Like the other algorithms, asks only `<` of a user's type.
template <class T>
using largest_first = std::conditional_t<has_builtin_operators<T>, greater, after>;

struct top_k_body {
  template <class Call, dense_range In, output_range Out, class Before = largest_first<value_t<In>>>
  static std::size_t run(const Call& call, In& in, Out& out, const Before& before = {}) {
    const auto from = detail::as_view(in);
    const std::size_t k = std::min(from.size(), detail::as_view(out).size());
    // The call as a whole reads `in` and writes `out`, though no step of it does both.
    call.check_apart(detail::reads(from), detail::writes(detail::as_view(out), k));
    using value = value_t<In>;
    const auto order = detail::as_function<value, value>(before);
    if constexpr (may_read_on_host<Call, view_t<In>, decltype(order)>) {
      if (k != 0 && k <= on_cpu::top<value>::most && call.keeps_to_host(detail::reads(from))) {
        call.template run<cpu_kernel<on_cpu::top<value>>>({.n = from.size(), .grain = 0}, detail::reads(from),
                                                          detail::pass(order), detail::pass(k),
                                                          detail::writes_all(detail::as_view(out), k));
        return k;
      }
    }
    auto best = candidates(call, from, k, order);
    sort_body<true>::run(call, best, before);
    const auto first = detail::as_view(best).part(0, k);
    copy_body::run(call, first, out);
    return k;
  }

 private:
  /// Elements in their order, among them the first `k`: those up to a limit that a sample suggests, or else
  /// all.
  template <class Call, class In, class Before>
  static auto candidates(const Call& call, const In& in, std::size_t k, const Before& before) {
    using value = typename In::value_type;
    const std::size_t n = in.size();
    const std::size_t samples = std::min<std::size_t>(n / 32, 2048);
    if (samples >= 32 && k <= n / 4) {
      const times stride{n / samples};
      const auto spread = views::gather(
          views::iota(0, samples) | views::transform(function<times, times, reach::anywhere>{stride, stride}),
          in);
      auto sample = detail::temporary<value>(samples);
      copy_body::run(call, spread, sample);
      sort_body<true>::run(call, sample, before);
      const double expected = static_cast<double>(k) / static_cast<double>(stride.factor);
      const auto place =
          detail::as_view(sample).part(static_cast<std::size_t>(expected + 4 * std::sqrt(expected) + 2), 1);
      const auto kept = in | views::filter(up_to(detail::element_at(place), before));
      if (const std::size_t count = detail::count_kept(call, kept); count >= k) {
        auto few = detail::temporary<value>(count);
        detail::pack_kept<false>(call, kept, detail::as_view(few));
        return few;
      }
    }
    auto all = detail::temporary<value>(n);
    copy_body::run(call, in, all);
    return all;
  }

  template <class T, class Host, class Device, reach Reach, bool DevicePointers>
  static auto up_to(const T& limit, const function<Host, Device, Reach, DevicePointers>& before) {
    return function<not_after<T, Host>, not_after<T, Device>, Reach, DevicePointers>{
        {limit, {before.host}}, {limit, {before.device}}};
  }
};

}  // namespace detail

inline namespace YOKE_DETAIL_COMPILER {

/// `sort(r[, less])`: the order of equal elements is unspecified. Uses at most one copy of `r` as scratch.
inline constexpr detail::algorithm<detail::sort_body<false>> sort{"sort"};

/// `stable_sort(r[, less])`: equal elements keep their order, and -0.0 equals +0.0.
inline constexpr detail::algorithm<detail::sort_body<true>> stable_sort{"stable_sort"};

/// `sort_by_key(keys, values[, less])`: a stable sort of `keys` that moves `values`, which may be a zip, with
/// them.
inline constexpr detail::algorithm<detail::sort_by_key_body> sort_by_key{"sort_by_key"};

/// `merge(a, b, out[, less])`: two sorted ranges as one. Of equal elements, those of `a` come first.
inline constexpr detail::algorithm<detail::merge_body> merge{"merge"};

/// `top_k(in, out[, before])`: the first `out.size()` elements of a stable sort, by default the largest,
/// largest first. Returns how many, which is fewer if `in` is shorter.
inline constexpr detail::algorithm<detail::top_k_body> top_k{"top_k"};

/// `lower_bound(sorted, queries, out[, less])`: for each query, the first index of `sorted` that is not
/// before it.
inline constexpr detail::algorithm<detail::bounds_body<false>> lower_bound{"lower_bound"};

/// `upper_bound(sorted, queries, out[, less])`: for each query, the first index of `sorted` that is after it.
inline constexpr detail::algorithm<detail::bounds_body<true>> upper_bound{"upper_bound"};

}  // namespace YOKE_DETAIL_COMPILER
}  // namespace yoke
