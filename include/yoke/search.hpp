// Algorithms that find one element. Each takes an optional policy first. An index counts the elements that a
// filter leaves out too.
#pragma once

#include <cstddef>

#include "yoke/cpu/search.hpp"
#include "yoke/reduce.hpp"

namespace yoke {

struct minmax_indices {
  std::size_t min;
  std::size_t max;
};

namespace detail {

struct find_if_body {
  template <class Call, range In, class P>
  static std::size_t run(const Call& call, In& in, const P& p) {
    const auto matches = in | views::filter(p);
    std::size_t index = 0;
    call.template run<kernels<on_cpu::find, on_gpu::find>>(in_tiles<std::size_t>(matches.size()),
                                                           detail::reads(matches), detail::sets(index));
    return index;
  }
};

struct any_of_body {
  template <class Call, range In, class P>
  static bool run(const Call& call, In& in, const P& p) {
    return find_if_body::run(call, in, p) != detail::as_view(in).size();
  }
};

struct all_of_body {
  template <class Call, range In, class P>
  static bool run(const Call& call, In& in, const P& p) {
    return !any_of_body::run(call, in, detail::wrap<negated>(detail::function_over<view_t<In>>(p)));
  }
};

template <bool Largest>
struct extreme_body {
  template <class Call, range In, class Less = less>
  static std::size_t run(const Call& call, In& in, const Less& before = {}) {
    using value = value_t<In>;
    const auto from = detail::as_view(in);
    std::size_t index = 0;
    call.template run<kernels<on_cpu::extreme<value, Largest>, on_gpu::extreme<value, Largest>>>(
        in_tiles<result_if_any<ranked<value>>>(from.size()), detail::reads(from),
        detail::pass(detail::as_function<value, value>(before)), detail::sets(index));
    return index;
  }
};

struct minmax_body {
  template <class Call, range In, class Less = less>
  static minmax_indices run(const Call& call, In& in, const Less& before = {}) {
    using value = value_t<In>;
    const auto order = detail::as_function<value, value>(before);
    if constexpr (may_read_on_host<Call, view_t<In>, decltype(order)>) {
      if (const auto from = detail::as_view(in); call.keeps_to_host(detail::reads(from))) {
        std::size_t found[2] = {};
        call.template run<cpu_kernel<on_cpu::extremes<value>>>(
            {.n = from.size(), .grain = 0}, detail::reads(from), detail::pass(order),
            detail::writes_all(leaf<std::size_t>(+found, 2), 2));
        return {found[0], found[1]};
      }
    }
    return {extreme_body<false>::run(call, in, before), extreme_body<true>::run(call, in, before)};
  }
};

}  // namespace detail

inline namespace YOKE_DETAIL_COMPILER {

/// `find_if(in, p)`: the first index where `p` holds, or the size. `p` may be asked about later elements too.
inline constexpr detail::algorithm<detail::find_if_body> find_if{"find_if"};

/// `any_of(in, p)`; false for an empty range.
inline constexpr detail::algorithm<detail::any_of_body> any_of{"any_of"};

/// `all_of(in, p)`; true for an empty range.
inline constexpr detail::algorithm<detail::all_of_body> all_of{"all_of"};

/// `min_element(in[, less])`: the first index of a least element, or the size if there is none. Passes over
/// NaNs.
inline constexpr detail::algorithm<detail::extreme_body<false>> min_element{"min_element"};

/// `max_element(in[, less])`: the same for a largest element.
inline constexpr detail::algorithm<detail::extreme_body<true>> max_element{"max_element"};

/// `minmax_element(in[, less])`: both.
inline constexpr detail::algorithm<detail::minmax_body> minmax_element{"minmax_element"};

}  // namespace YOKE_DETAIL_COMPILER
}  // namespace yoke
