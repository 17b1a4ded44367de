// The rules of reductions, shared by the CPU's kernels and the GPU's.
#pragma once

#include <cstddef>

#include "yoke/detail/cursor.hpp"
#include "yoke/detail/operators.hpp"

namespace yoke::detail {

// The order of a floating sum. Element i of a tile is added to lane i % sum_lanes; the upper half of the
// lanes is added to the lower until one is left; and the tiles' sums are summed in the same way.
inline constexpr std::size_t sum_tile = 4096;
inline constexpr std::size_t sum_lanes = 256;

/// `op(a, b)` as an `A`. On a GPU, a floating sum is never contracted with a multiply before it.
YOKE_DETAIL_EITHER_SIDE
template <class A, class Op, class X, class Y>
YOKE_DETAIL_INLINE A combine(const Op& op, X&& a, Y&& b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Op, plus> && std::is_same_v<A, float>)
    return __fadd_rn(a, b);
  else if constexpr (std::is_same_v<Op, plus> && std::is_same_v<A, double>)
    return __dadd_rn(a, b);
  else
#endif
    return static_cast<A>(op(static_cast<X&&>(a), static_cast<Y&&>(b)));
}

/// A result that may be of no elements, since a user's operator has no identity to stand in.
template <class A>
struct result_if_any {
  raw<A> held;
  bool has = false;
};

/// What a slice of a reduction leaves for each tile.
template <class A, class Op>
using tile_result = std::conditional_t<lane_operator<Op, A>, A, result_if_any<A>>;

/// Whether a `U` has the same bits as a `T` of the same value.
template <class U, class T>
concept same_bits = std::is_same_v<U, T> || (std::is_integral_v<U> && std::is_integral_v<T> &&
                                             sizeof(U) == sizeof(T) && !one_of<bool, U, T>);

/// A pointer to such elements.
template <class Cursor, class T>
concept points_to =
    std::is_pointer_v<Cursor> && same_bits<std::remove_const_t<std::remove_pointer_t<Cursor>>, T>;

template <class T>
struct ranked {
  T value;
  std::size_t index;
};

/// The least, or the largest; of equals, the one with the lower index.
template <bool Largest, class Less>
struct first_extreme {
  Less less;

  YOKE_DETAIL_EITHER_SIDE
  template <class T>
  [[nodiscard]] YOKE_DETAIL_INLINE bool beats(const T& a, const T& b) const {
    return Largest ? less(b, a) : less(a, b);
  }

  YOKE_DETAIL_EITHER_SIDE
  template <class T>
  YOKE_DETAIL_INLINE ranked<T> operator()(const ranked<T>& a, const ranked<T>& b) const {
    return (a.index < b.index ? beats(b.value, a.value) : !beats(a.value, b.value)) ? b : a;
  }
};

/// What each element adds to a count.
struct one {
  template <class X>
  YOKE_DETAIL_INLINE std::size_t operator()(const X& /*element*/) const {
    return 1;
  }
};

/// A sink that records that it was called.
struct note_kept {
  bool& kept;
  template <class X>
  YOKE_DETAIL_INLINE void operator()(const X& /*element*/) const {
    kept = true;
  }
};

/// The index of each element that a filter keeps, and `no_index` for the others.
template <class Base>
struct kept_index_cursor {
  Base base;

  YOKE_DETAIL_EITHER_SIDE
  template <class Index>
  YOKE_DETAIL_INLINE std::size_t operator[](Index i) const {
    bool kept = false;
    base.visit(i, note_kept{kept});
    return kept ? i : no_index;
  }
};

}  // namespace yoke::detail
