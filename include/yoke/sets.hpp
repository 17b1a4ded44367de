// Set operations on sorted ranges of one element type. Each takes an optional policy first, and returns how
// many elements it wrote.
//
// Elements may repeat, as in the standard library: the k-th of some equal elements of `a` is matched with the
// k-th of those in `b`. The order is that of `sort`. Scratch is one copy of both inputs, and a byte more for
// each element; an input that is a view is copied too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "yoke/by_index.hpp"
#include "yoke/detail/set_walk.hpp"
#include "yoke/elementwise.hpp"
#ifdef __CUDACC__
#include "yoke/cuda/sets.cuh"
#else
#include "yoke/cuda/without_nvcc.hpp"
#endif

namespace yoke {
namespace detail {

/// A range's own memory, or else a copy of its elements.
template <class Call, class R>
auto in_memory([[maybe_unused]] const Call& call, R& r) {
  if constexpr (memory<R>) {
    return detail::as_view(r);
  } else {
    auto elements = detail::temporary<value_t<R>>(detail::as_view(r).size());
    copy_body::run(call, r, elements);
    return elements;
  }
}

template <unsigned Wanted>
struct set_body {
  template <class Call, dense_range A, dense_range B, output_range Out, class Less = less>
    requires std::is_same_v<value_t<A>, value_t<B>>
  static std::size_t run(const Call& call, A& a, B& b, Out& out, const Less& before = {}) {
    using value = value_t<A>;
    const auto to = detail::as_view(out);
    const std::size_t n = detail::as_view(a).size() + detail::as_view(b).size();
    // The call as a whole reads the inputs and writes `out`, though no step of it does both.
    call.check_apart(detail::reads(detail::as_view(a)), detail::reads(detail::as_view(b)),
                     detail::appends(to, n));

    const auto first = detail::in_memory(call, a);
    const auto second = detail::in_memory(call, b);
    auto found = detail::temporary<value>(n);
    auto flags = detail::temporary<std::uint8_t>(n);
    over_indices_body<kernels<on_cpu::by_index, on_gpu::set_stretches>>::run(
        call, divide_up(n, 2 * set_stretch), walk<value>(detail::as_function<value, value>(before)),
        yoke::read(first), yoke::read(second), yoke::overwrite(found).per_index(2 * set_stretch),
        yoke::overwrite(flags).per_index(2 * set_stretch));
    if (to.size() < n) require_output(to.size(), static_cast<std::size_t>(reduce_body::run(call, flags)));
    return detail::pack_kept<true>(
        call, flagged_view<leaf<value>>{{}, detail::as_view(found), flags.elements(), 1}, to);
  }

 private:
  template <class T, class Host, class Device, reach Reach, bool DevicePointers>
  static auto walk(const function<Host, Device, Reach, DevicePointers>& order) {
    return function<set_walk<Wanted, T, Host>, set_walk<Wanted, T, Device>, Reach, DevicePointers>{
        {{order.host}}, {{order.device}}};
  }
};

}  // namespace detail

inline namespace YOKE_DETAIL_COMPILER {

/// `set_union(a, b, out[, less])`: all of `a`, and the elements of `b` that have no match.
inline constexpr detail::algorithm<detail::set_body<detail::every_kind>> set_union{"set_union"};

/// `set_intersection(a, b, out[, less])`: the elements of `a` that have a match.
inline constexpr detail::algorithm<detail::set_body<detail::matched_in_a>> set_intersection{
    "set_intersection"};

/// `set_difference(a, b, out[, less])`: the elements of `a` that have none.
inline constexpr detail::algorithm<detail::set_body<detail::only_in_a>> set_difference{"set_difference"};

/// `set_symmetric_difference(a, b, out[, less])`: the elements of either that have none.
inline constexpr detail::algorithm<detail::set_body<detail::only_in_a | detail::only_in_b>>
    set_symmetric_difference{"set_symmetric_difference"};

}  // namespace YOKE_DETAIL_COMPILER
}  // namespace yoke
