// Allocating and freeing.
#pragma once

#include "client/allocations.hpp"

namespace yoke::remote {

/// Frees all that ends with a context whose work is done.
void free_memory_of(context& closing);

/// Makes a module's managed variable usable here, and returns where it is.
void* adopt_managed_variable(address_range variable, context& owner);

/// The address at which a graph in this context can reach pageable memory.
std::uint64_t borrow(std::byte* memory, std::size_t size, context& user, bool written);

/// Takes a block that was freed off its pool's count.
void leave_pool(const allocation& freed);

}  // namespace yoke::remote
