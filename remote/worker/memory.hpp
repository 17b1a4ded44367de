// The client's device memory: where it is, and how much it may have.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <memory>

#include "api/ranges.hpp"
#include "api/signature.hpp"

namespace yoke::remote {

/// Throws unless these bytes are device memory, or pinned memory that the client asked for. Nothing else may
/// reach CUDA as an address, or it could be taken for the worker's own memory.
void check_gpu_can_reach(std::uint64_t address, std::uint64_t size);

/// The address if it is in the GPU's ranges, or null. Any other becomes one that nothing can be at, with the
/// same alignment, since programs give libraries such addresses where they will not be used.
std::uint64_t as_operand(std::uint64_t address);

/// An allocation that a graph makes.
void note_graph_memory(address_range made);

/// The addresses set aside for pinned memory.
address_range host_addresses();

std::size_t granularity_of(CUdevice device);

/// Throws if this much more on `device` would pass the client's limit.
void check_room(CUdevice device, std::size_t bytes);

/// Counts a new array against the limit while the result lives. Past the limit, destroys it and throws.
std::shared_ptr<void> charge_for_array(handle_kind kind, std::uint64_t real);

}  // namespace yoke::remote
