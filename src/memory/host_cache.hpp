// Host memory for vectors. A few freed blocks are kept, since malloc gives large ones back to the system, and
// faulting them in again can cost more than the calls that use them.
#pragma once

#include <cstddef>

namespace yoke::detail {

/// The bytes of the pages that a block of this size has to itself, from its start; 0 if it shares its pages.
std::size_t whole_pages(std::size_t bytes);

/// As `allocate_host`.
void* take_host_block(std::size_t bytes);

/// `bytes` is what `block` was taken with.
void return_host_block(void* block, std::size_t bytes) noexcept;

/// Frees the blocks that are kept.
void trim_host_blocks() noexcept;

}  // namespace yoke::detail
