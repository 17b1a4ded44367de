// Visits the elements that a filter keeps, at a cost that does not depend on a core's guessing which.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "yoke/detail/fold.hpp"

namespace yoke::detail::on_cpu {

/// Whether a sparse cursor keeps an index.
template <class In>
struct keeps {
  In in;

  YOKE_DETAIL_FLAT bool operator()(std::size_t i) const {
    bool kept = false;
    in.visit(i, note_kept{kept});
    return kept;
  }
};

/// The cursor with its filters taken out, for indices that they are known to keep.
template <class In>
inline YOKE_DETAIL_FLAT auto unfiltered(const In& in) {
  if constexpr (!sparse<In>) {
    return in;
  } else if constexpr (requires { in.f; }) {
    auto base = on_cpu::unfiltered(in.base);
    return transform_cursor<yielded_t<In>, decltype(base), decltype(in.f)>{base, in.f};
  } else {
    return on_cpu::unfiltered(in.base);
  }
}

inline constexpr std::size_t most_listed = 256;

// These two call `sink(i, element)` for each kept i of [begin, end), in order. The cursor's functions must
// have no effects, since those before a filter are called twice.

/// For up to `most_listed` indices. First lists the kept ones, with no branch. Returns their count.
template <class In, class Sink>
inline YOKE_DETAIL_FLAT std::size_t for_listed(const In& in, std::size_t begin, std::size_t end,
                                               const Sink& sink) {
  const keeps<In> kept{in};
  YOKE_DETAIL_UNSET std::uint32_t listed[most_listed];
  std::size_t count = 0;
  for (std::size_t j = 0; j < end - begin; ++j) {
    listed[count] = static_cast<std::uint32_t>(j);
    count += kept(begin + j) ? 1 : 0;
  }
  const auto dense = on_cpu::unfiltered(in);
  for (std::size_t k = 0; k < count; ++k) sink(begin + listed[k], dense[begin + listed[k]]);
  return count;
}

/// Lists each block, unless the filter gave one answer throughout the block before.
template <class In, class Sink>
inline YOKE_DETAIL_FLAT void for_kept(const In& in, std::size_t begin, std::size_t end, const Sink& sink) {
  bool mixed = true;
  for (std::size_t length = 0, block = 32; begin < end; begin += length, block = most_listed) {
    length = std::min(block, end - begin);
    std::size_t count = 0;
    if (mixed) {
      count = on_cpu::for_listed(in, begin, begin + length, sink);
    } else {
      for (std::size_t i = begin; i < begin + length; ++i) {
        in.visit(i, [&](auto&& x) YOKE_DETAIL_FLAT {
          sink(i, std::forward<decltype(x)>(x));
          ++count;
        });
      }
    }
    mixed = count != 0 && count != length;
  }
}

}  // namespace yoke::detail::on_cpu
