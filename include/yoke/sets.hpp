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
#include "yoke/detail/order.hpp"
#include "yoke/elementwise.hpp"

namespace yoke {
namespace detail {

/// The kinds of element that a set operation can keep, as bits.
inline constexpr unsigned only_in_a = 1, matched_in_a = 2, only_in_b = 4, every_kind = 7;

/// Each index walks along two stretches of this many elements of the inputs.
inline constexpr std::size_t set_stretch = 192;

/// Stretches of the walk that a serial set operation makes. Each leaves the `Wanted` elements at the front of
/// its part of `found`, and flags them.
template <unsigned Wanted, class T, class Less>
struct set_walk {
  nans_last<Less> less;

  YOKE_DETAIL_EITHER_SIDE
  template <class In, class Found, class Flags>
  YOKE_DETAIL_INLINE void operator()(std::size_t index, In a, In b, Found found, Flags flags) const {
    // Each step waits for the one before, so two walks go side by side.
    walker one = start(2 * index * set_stretch, a, b);
    walker other = start(one.stop, a, b);
    for (std::size_t steps = 1; steps != 0;) {
      steps = minimum{}(sure_steps(one, a, b), sure_steps(other, a, b));
      for (std::size_t k = 0; k < steps; ++k) {
        step(one, a, b, found);
        step(other, a, b, found);
      }
    }
    finish(one, a, b, found, flags);
    finish(other, a, b, found, flags);
  }

  struct place {
    std::size_t a;
    std::size_t b;
  };
  struct walker {
    place at;
    std::size_t first;
    std::size_t to;
    std::size_t stop;
  };

  YOKE_DETAIL_EITHER_SIDE
  template <class In>
  [[nodiscard]] YOKE_DETAIL_INLINE walker start(std::size_t first, In a, In b) const {
    return {place_after(first, a, b), first, first, minimum{}(first + set_stretch, a.size() + b.size())};
  }

  /// How many steps are certain to be in the stretch and to have two elements to compare.
  template <class In>
  YOKE_DETAIL_INLINE static std::size_t sure_steps(const walker& w, In a, In b) {
    const std::size_t left = w.stop - minimum{}(w.stop, w.at.a + w.at.b);
    return minimum{}((left + 1) / 2, minimum{}(a.size() - w.at.a, b.size() - w.at.b));
  }

  /// In arithmetic, since no branch on a comparison could be predicted. It moves on whatever `less` says.
  YOKE_DETAIL_EITHER_SIDE
  template <class In, class Found>
  YOKE_DETAIL_INLINE void step(walker& w, In a, In b, Found found) const {
    const T& x = a[w.at.a];
    const T& y = b[w.at.b];
    const bool past_b = !less(x, y);
    const bool past_a = (int{!less(y, x)} | int{!past_b}) != 0;
    const bool kept = Wanted == every_kind || (Wanted >> (1 + int{past_b} - int{past_a}) & 1U) != 0;
    if (plain<T> || kept) found[w.to] = *(past_a || (Wanted & only_in_b) == 0 ? &x : &y);
    w.to += std::size_t{kept};
    w.at.a += std::size_t{past_a};
    w.at.b += std::size_t{past_b};
  }

  YOKE_DETAIL_EITHER_SIDE
  template <class In, class Found, class Flags>
  YOKE_DETAIL_INLINE void finish(walker w, In a, In b, Found found, Flags flags) const {
    while (sure_steps(w, a, b) != 0) step(w, a, b, found);
    // One input has ended, or else the stretch has.
    const bool in_a = w.at.a < a.size();
    if ((Wanted & (in_a ? only_in_a : only_in_b)) != 0) {
      const In rest = in_a ? a : b;
      std::size_t from = in_a ? w.at.a : w.at.b;
      for (std::size_t k = w.at.a + w.at.b; k < w.stop; ++k) found[w.to++] = rest[from++];
    }
    for (std::size_t k = w.first; k < w.to; ++k) flags[k] = 1;
    for (std::size_t k = w.to; k < w.stop; ++k) flags[k] = 0;
    // YOKE_CHECK compares the rest too.
    if constexpr (plain<T>) {
      for (const T any = a.size() != 0 ? a[0] : b[0]; w.to < w.stop; ++w.to) found[w.to] = any;
    }
  }

  /// Where the walk is once it has passed `count` elements, or one more if that completes a match.
  YOKE_DETAIL_EITHER_SIDE
  template <class In>
  [[nodiscard]] YOKE_DETAIL_INLINE place place_after(std::size_t count, In a, In b) const {
    const std::size_t i =
        detail::merge_split(run_of<In>{a, 0, a.size()}, run_of<In>{b, 0, b.size()}, count, less);
    const std::size_t j = count - i;
    // A merge passes equal elements of `a` before those of `b`, and the walk passes them in pairs.
    if (i == 0 || j == b.size() || less(a[i - 1], b[j])) return {i, j};
    const place low{bound<false>(a, b[j]), bound<false>(b, b[j])};
    const place high{bound<true>(a, b[j]), bound<true>(b, b[j])};
    if (low.a > i || high.a < i || low.b > j || high.b < j) return {i, j};  // The input is not sorted.
    const place equal{high.a - low.a, high.b - low.b};
    const std::size_t passed = count - low.a - low.b;
    const std::size_t pairs = minimum{}(minimum{}(equal.a, equal.b), (passed + 1) / 2);
    const std::size_t singles = passed - minimum{}(passed, 2 * pairs);
    return {low.a + pairs + (equal.a > equal.b ? singles : 0),
            low.b + pairs + (equal.a > equal.b ? 0 : singles)};
  }

  YOKE_DETAIL_EITHER_SIDE
  template <bool Upper, class In>
  [[nodiscard]] YOKE_DETAIL_INLINE std::size_t bound(In sorted, const T& x) const {
    return bound_cursor<Upper, In, const T*, Less>{sorted, sorted.size(), &x, less}[0];
  }
};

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
    over_indices_body<kernels<on_cpu::by_index, on_gpu::by_index>>::run(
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
