// A kernel argument that has a range's contents checked, on the device that runs the call, before anything is
// written.
#pragma once

#include <cstddef>

#include "yoke/detail/call.hpp"

namespace yoke::detail {

template <class Cursor, class Rule>
struct condition {
  Cursor cursor;
  Rule rule;
  std::size_t count;
  fault_line broken;

  [[nodiscard]] YOKE_DETAIL_INLINE bool holds(std::size_t i) const { return rule(cursor, i); }
};

/// `rule(cursor, i)` must hold for each i below `count`, or the call fails with `cause`.
template <class View, class Rule>
struct precondition : used<View, false> {
  Rule rule;
  std::size_t count;
  const char* cause;

  precondition(const View& checked, Rule holds, std::size_t indices, const char* otherwise)
      : used<View, false>(detail::reads_any(checked)), rule(holds), count(indices), cause(otherwise) {}

  template <class Binder>
  auto bind(Binder& from) const {
    auto cursor = used<View, false>::bind(from);
    return condition<decltype(cursor), Rule>{cursor, rule, count, from.fault(cause)};
  }
};

/// A negative index becomes a huge one.
struct index_below {
  std::size_t size;

  YOKE_DETAIL_EITHER_SIDE
  template <class Cursor>
  YOKE_DETAIL_INLINE bool operator()(const Cursor& indices, std::size_t i) const {
    return static_cast<std::size_t>(indices[i]) < size;
  }
};

struct segment_inside {
  std::size_t size;

  YOKE_DETAIL_EITHER_SIDE
  template <class Cursor>
  YOKE_DETAIL_INLINE bool operator()(const Cursor& offsets, std::size_t i) const {
    const auto begin = static_cast<std::size_t>(offsets[i]);
    const auto end = static_cast<std::size_t>(offsets[i + 1]);
    return begin <= end && end <= size;
  }
};

}  // namespace yoke::detail
