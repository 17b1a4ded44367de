#pragma once

#include <cstddef>
#include <cstdint>

#include "yoke/cpu/team.hpp"

namespace yoke::detail {

/// Sorts unsigned integers of 1, 2, 4 or 8 bytes in place, with no scratch that grows with `n`.
template <class T>
void sort_unsigned(team& workers, T* keys, std::size_t n);

}  // namespace yoke::detail
