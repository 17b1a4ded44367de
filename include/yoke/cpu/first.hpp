// One thread's search for the first index of [begin, end) where something holds. It gives that, or
// `no_index`.
#pragma once

#include <algorithm>
#include <cstddef>

#include "yoke/cpu/team.hpp"
#include "yoke/detail/fold.hpp"

namespace yoke::detail::on_cpu {

template <class Holds>
std::size_t first_in_turn(std::size_t begin, std::size_t end, const Holds holds) {
  for (; begin + 4 <= end; begin += 4) {
    if (holds(begin) || holds(begin + 1) || holds(begin + 2) || holds(begin + 3)) break;
  }
  for (; begin < end; ++begin) {
    if (holds(begin)) return begin;
  }
  return no_index;
}

/// Asks with vectors about the whole range, and then about ever shorter parts of it.
template <class Lane, class Crew, class Holds>
std::size_t first_where(Crew crew, std::size_t begin, std::size_t end, const Holds& holds) {
  constexpr std::size_t few = 16;
  if (end - begin > few && !crew.template any<Lane>(begin, end, holds)) return no_index;
  while (end - begin > 2 * widest_lanes) {
    const std::size_t middle = begin + round_up((end - begin) / 2, widest_lanes);
    (crew.template any<Lane>(begin, middle, holds) ? end : begin) = middle;
  }
  return on_cpu::first_in_turn(begin, end, holds);
}

}  // namespace yoke::detail::on_cpu
