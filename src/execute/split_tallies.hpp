// Devices' own copies of an array of numbers that all of them combine into.
#pragma once

#include <memory>

#include "memory/buffer.hpp"

namespace yoke::detail {

/// As large as the operand, and full of the value that merging passes over.
std::unique_ptr<buffer> empty_tally_for(const operand& each);

/// Merges one array like the operand into another, both in host memory.
void merge_tally(const operand& each, void* into, const void* from);

}  // namespace yoke::detail
