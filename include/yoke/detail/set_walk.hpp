// The walk along two sorted ranges that every set operation makes, on either device.
#pragma once

#include <cstddef>

#include "yoke/detail/order.hpp"

namespace yoke::detail {

/// The kinds of element that a set operation can keep, as bits.
inline constexpr unsigned only_in_a = 1, matched_in_a = 2, only_in_b = 4, every_kind = 7;

/// Each index walks along two stretches of this many elements of the inputs.
inline constexpr std::size_t set_stretch = 192;

/// How many elements of each input a walk has passed.
struct set_place {
  std::size_t a;
  std::size_t b;
};

/// Stretches of the walk that a serial set operation makes. Each leaves the `Wanted` elements at the front of
/// its part of `found`, and flags them.
template <unsigned Wanted, class T, class Less>
struct set_walk {
  using element = T;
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

  struct walker {
    set_place at;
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
  template <class In, class Found>
  YOKE_DETAIL_INLINE void walk_to_stop(walker& w, In a, In b, Found found) const {
    while (const std::size_t steps = sure_steps(w, a, b)) {
      for (std::size_t k = 0; k < steps; ++k) step(w, a, b, found);
    }
    // One input has ended, or else the stretch has.
    const bool in_a = w.at.a < a.size();
    if ((Wanted & (in_a ? only_in_a : only_in_b)) != 0) {
      const In rest = in_a ? a : b;
      std::size_t from = in_a ? w.at.a : w.at.b;
      for (std::size_t k = w.at.a + w.at.b; k < w.stop; ++k) found[w.to++] = rest[from++];
    }
  }

  /// For the part of `found` that is not flagged, which YOKE_CHECK compares too.
  template <class In>
  YOKE_DETAIL_INLINE static const T& filler(In a, In b) {
    return a.size() != 0 ? a[0] : b[0];
  }

  YOKE_DETAIL_EITHER_SIDE
  template <class In, class Found, class Flags>
  YOKE_DETAIL_INLINE void finish(walker w, In a, In b, Found found, Flags flags) const {
    walk_to_stop(w, a, b, found);
    for (std::size_t k = w.first; k < w.to; ++k) flags[k] = 1;
    for (std::size_t k = w.to; k < w.stop; ++k) flags[k] = 0;
    if constexpr (plain<T>) {
      for (const T any = filler(a, b); w.to < w.stop; ++w.to) found[w.to] = any;
    }
  }

  /// Where the walk is once it has passed `count` elements, or one more if that completes a match.
  YOKE_DETAIL_EITHER_SIDE
  template <class In>
  [[nodiscard]] YOKE_DETAIL_INLINE set_place place_after(std::size_t count, In a, In b) const {
    const std::size_t i =
        detail::merge_split(run_of<In>{a, 0, a.size()}, run_of<In>{b, 0, b.size()}, count, less);
    const std::size_t j = count - i;
    // A merge passes equal elements of `a` before those of `b`, and the walk passes them in pairs.
    if (i == 0 || j == b.size() || less(a[i - 1], b[j])) return {i, j};
    const set_place low{bound_near<false>(a, i, b[j]), bound_near<false>(b, j, b[j])};
    const set_place high{bound_near<true>(a, i, b[j]), bound_near<true>(b, j, b[j])};
    const set_place equal{high.a - low.a, high.b - low.b};
    const std::size_t passed = count - low.a - low.b;
    const std::size_t pairs = minimum{}(minimum{}(equal.a, equal.b), (passed + 1) / 2);
    const std::size_t singles = passed - minimum{}(passed, 2 * pairs);
    return {low.a + pairs + (equal.a > equal.b ? singles : 0),
            low.b + pairs + (equal.a > equal.b ? 0 : singles)};
  }

  /// The lower bound of `x`, at or before `at`, or its upper bound, at or after it. Few elements are equal as
  /// a rule, so the search starts narrow.
  YOKE_DETAIL_EITHER_SIDE
  template <bool Upper, class In>
  [[nodiscard]] YOKE_DETAIL_INLINE std::size_t bound_near(In sorted, std::size_t at, const T& x) const {
    const std::size_t room = Upper ? sorted.size() - at : at;
    std::size_t span = 1;
    while (span < room && !(Upper ? less(x, sorted[at + span]) : less(sorted[at - span], x))) span *= 2;
    span = minimum{}(span, room);
    const std::size_t first = Upper ? at : at - span;
    return first +
           bound_cursor<Upper, shifted_cursor<In>, const T*, Less>{{sorted, first}, span, &x, less}[0];
  }
};

}  // namespace yoke::detail
