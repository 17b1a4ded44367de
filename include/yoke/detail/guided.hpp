// Arguments of the kernels whose data says where they read or write: `joining::guided`.
#pragma once

#include <cstddef>
#include <cstdint>

#include "yoke/detail/call.hpp"

namespace yoke::detail {

/// A whole call runs on a GPU in one piece, since it must be checked before anything is written.
inline shape guided(shape size) {
  size.grain = 0;
  size.joins = joining::guided;
  return size;
}

/// As `reads`, but no output may be the same range.
template <class V>
used<V, false> reads_apart(const V& view) {
  return {view, {.apart = true, .extent = view.size(), .per_index = 1}};
}

/// A range of which a slice reads only one of its `sections`.
template <class View>
struct by_section : used<View, false> {
  by_section(const View& whole, std::uint8_t which) : used<View, false>{whole, {.apart = true}} {
    this->use.section = which + 1;
  }

  template <class Binder>
  auto bind(Binder& from) const {
    const section part =
        from.sections != nullptr ? from.sections[this->use.section - 1] : section{0, this->view.size()};
    from.shift = part.first;
    auto cursor = this->view.template bind<false>(from);
    return window<decltype(cursor)>{cursor, part.first, part.count};
  }
};

template <class Cursor, class Rule>
struct condition {
  Cursor cursor;
  Rule rule;
  std::size_t count;
  fault_line broken;

  [[nodiscard]] YOKE_DETAIL_INLINE bool holds(std::size_t i) const { return rule(cursor, i); }
};

/// `rule(cursor, i)` must hold for each i below `count`, or the call fails with `cause` before anything is
/// written. The device that runs the call checks that; or the host does, before any slice runs.
template <class Used, class Rule>
struct precondition : Used {
  Rule rule;
  std::size_t count;
  const char* cause;

  precondition(const Used& checked, Rule holds, std::size_t indices, const char* otherwise)
      : Used(checked), rule(holds), count(indices), cause(otherwise) {}

  template <class Binder>
  auto bind(Binder& from) const {
    auto cursor = Used::bind(from);
    return condition<decltype(cursor), Rule>{cursor, rule, from.sections != nullptr ? 0 : count,
                                             from.fault(cause)};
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
    const auto begin = static_cast<std::size_t>(offsets.at[i]);
    const auto end = static_cast<std::size_t>(offsets.at[i + 1]);
    return begin <= end && end <= size;
  }
};

}  // namespace yoke::detail
