// The order of elements, and the searches on it, shared by the CPU's kernels and the GPU's.
#pragma once

#include <cstddef>
#include <type_traits>

#include "yoke/detail/cursor.hpp"
#include "yoke/detail/operators.hpp"

namespace yoke::detail {

/// How numbers are to be sorted.
struct number_order {
  number_type type;
  bool descending;
  bool stable;
};

/// A number's place in ascending or descending order, as an unsigned integer. Both zeros have one rank, and
/// every NaN has the last.
template <number T>
YOKE_DETAIL_INLINE unsigned_of_size<sizeof(T)> stable_rank(T x, bool descending) {
  using rank = unsigned_of_size<sizeof(T)>;
  constexpr rank sign = rank{1} << (8 * sizeof(T) - 1);
  const rank bits = detail::bits_as<rank>(x);
  const rank flip = descending ? highest<rank> : 0;
  if constexpr (std::is_floating_point_v<T>) {
    constexpr rank infinity = sizeof(T) == 4 ? rank{0xFF} << 23 : rank{0x7FF} << (8 * sizeof(T) - 12);
    const rank size = bits & ~sign;
    // In masks rather than conditions, so that loops over it vectorise.
    const rank negative = rank{0} - ((bits ^ flip) >> (8 * sizeof(T) - 1));
    const rank nan = rank{0} - ((infinity - size) >> (8 * sizeof(T) - 1));
    return (sign + (size ^ negative) - negative) | nan;
  } else {
    return static_cast<rank>(bits ^ flip ^ (std::is_signed_v<T> ? sign : 0));
  }
}

/// `Less`, but with NaNs last, so that it is an order for every floating-point value.
template <class Less>
struct nans_last {
  Less less;

  YOKE_DETAIL_EITHER_SIDE
  template <class A, class B>
  YOKE_DETAIL_INLINE bool operator()(const A& a, const B& b) const {
    if constexpr (tuple_like<A> && one_of<Less, detail::less, greater>) {
      return detail::lexicographic(a, b, *this);
    } else if constexpr (std::is_floating_point_v<A> || std::is_floating_point_v<B>) {
#ifdef __CUDA_ARCH__
      // Asked even of a NaN, since a branch around it would take a sort half as long again.
      const bool before = less(a, b);
      return !detail::is_nan(a) & (detail::is_nan(b) | before);
#else
      return !detail::is_nan(a) && (detail::is_nan(b) || less(a, b));
#endif
    } else {
      return less(a, b);
    }
  }
};

/// Orders (key, value) tuples by key.
template <class Less>
struct by_first {
  Less less;

  YOKE_DETAIL_EITHER_SIDE
  template <class A, class B>
  YOKE_DETAIL_INLINE bool operator()(const A& a, const B& b) const {
    return less(yoke::get<0>(a), yoke::get<0>(b));
  }
};

/// The order that a sort uses, over keys alone or over (key, value) tuples.
template <bool ByKey, class Less>
auto sort_order(const Less& less) {
  if constexpr (ByKey) {
    return by_first<nans_last<Less>>{{less}};
  } else {
    return nans_last<Less>{less};
  }
}

/// For each query, the first index of `sorted` that is not before it, or, for `Upper`, that is after it.
template <bool Upper, class Sorted, class Queries, class Less>
struct bound_cursor {
  Sorted sorted;
  std::size_t size;
  Queries queries;
  nans_last<Less> less;

  YOKE_DETAIL_EITHER_SIDE
  template <class X, class Q>
  [[nodiscard]] YOKE_DETAIL_INLINE bool precedes(const X& x, const Q& query) const {
    if constexpr (Upper) {
      return !less(query, x);
    } else {
      return less(x, query);
    }
  }

  YOKE_DETAIL_EITHER_SIDE
  template <class Index>
  YOKE_DETAIL_INLINE std::size_t operator[](Index i) const {
    if (size == 0) return 0;
    const auto& query = queries[i];
    std::size_t low = 0;
    for (std::size_t left = size; left > 1; left -= left / 2) {
      low += precedes(sorted[low + left / 2 - 1], query) ? left / 2 : 0;
    }
    return low + (precedes(sorted[low], query) ? 1 : 0);
  }
};

/// A stretch of a cursor.
template <class Cursor, class Index = std::size_t>
struct run_of {
  Cursor at;
  Index begin;
  Index end;
};

template <class Cursor>
run_of<Cursor> as_run(const window<Cursor>& part) {
  return {part.at, 0, part.count};
}

/// How many of the first `count` elements of the stable merge of `a` and `b` come from `a`.
YOKE_DETAIL_EITHER_SIDE
template <class A, class B, class Index, class Less>
YOKE_DETAIL_INLINE Index merge_split(const run_of<A, Index>& a, const run_of<B, Index>& b, Index count,
                                     const Less& less) {
  Index low = count > b.end - b.begin ? count - (b.end - b.begin) : 0;
  Index high = count < a.end - a.begin ? count : a.end - a.begin;
  while (low < high) {
    const Index middle = low + (high - low) / 2;
    if (less(b.at[b.begin + count - 1 - middle], a.at[a.begin + middle])) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/// Writes the first `count` elements of the stable merge of `a` and `b` to `out[to]` and on.
YOKE_DETAIL_EITHER_SIDE
template <class A, class B, class Out, class Less>
YOKE_DETAIL_INLINE void merge_runs(run_of<A> a, run_of<B> b, const Out& out, std::size_t to,
                                   std::size_t count, const Less& less) {
  const std::size_t stop = to + count;
  for (; to < stop && a.begin < a.end && b.begin < b.end; ++to) {
    const auto& from_a = a.at[a.begin];
    const auto& from_b = b.at[b.begin];
    const bool second = less(from_b, from_a);
    if constexpr (std::is_same_v<decltype(from_a), decltype(from_b)>) {
      detail::store(out, to, *(second ? &from_b : &from_a));  // No branch to mispredict.
    } else if (second) {
      detail::store(out, to, from_b);
    } else {
      detail::store(out, to, from_a);
    }
    a.begin += static_cast<std::size_t>(!second);
    b.begin += static_cast<std::size_t>(second);
  }
  for (; to < stop && a.begin < a.end; ++to) detail::store(out, to, a.at[a.begin++]);
  for (; to < stop; ++to) detail::store(out, to, b.at[b.begin++]);
}

/// Writes elements [from, to) of the stable merge of `a` and `b` to the same indices of `out`.
YOKE_DETAIL_EITHER_SIDE
template <class A, class B, class Out, class Less>
YOKE_DETAIL_INLINE void merge_part(run_of<A> a, run_of<B> b, const Out& out, std::size_t from, std::size_t to,
                                   const Less& less) {
  const std::size_t taken = detail::merge_split(a, b, from, less);
  a.begin += taken;
  b.begin += from - taken;
  detail::merge_runs(a, b, out, from, to - from, less);
}

}  // namespace yoke::detail
