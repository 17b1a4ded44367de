// The worker's copy of the client's pinned memory, and the memory that the two share by patches.
#pragma once

#include <cstdint>
#include <span>

#include "api/patch.hpp"

namespace yoke::remote {

struct context_tools;

bool is_pinned(std::uint64_t address, std::uint64_t size);
bool any_pinned();

/// Shares pinned memory from now on, as it is.
void expose(std::uint64_t address, std::uint64_t size);
void apply_patches(std::span<const patch> patches);

/// Sends what the GPU changed in shared memory, and the queued downloads that are done.
void send_mirror(bool in_host_function);

/// Before a context ends.
void forget_downloads(const context_tools& of);

}  // namespace yoke::remote
