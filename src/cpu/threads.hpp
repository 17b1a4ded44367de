// The process's threads, for work outside any kernel.
#pragma once

#include <cstddef>

#include "cpu/cores.hpp"
#include "yoke/cpu/team.hpp"

namespace yoke::detail {

/// The threads that are worth waking for a pass over `bytes`.
team team_for_bytes(std::size_t bytes);

/// memcpy, on all threads if it is large.
void copy_bytes(void* to, const void* from, std::size_t bytes);

/// Fills `bytes` with copies of `value`, of `element` bytes, on all threads if they are many.
void fill_bytes(void* to, std::size_t bytes, const void* value, std::size_t element);

}  // namespace yoke::detail
