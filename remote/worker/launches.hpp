// Kernels' arguments.
#pragma once

#include <span>
#include <vector>

#include "api/operations.hpp"

namespace yoke::remote {

/// Where each of `function`'s parameters is in its packed arguments.
std::vector<kernel_parameter> layout_of(CUfunction function);

/// Sets `pointers` to each of the packed `arguments`. Throws unless they are as many as `function` takes.
void point_to_arguments(CUfunction function, std::span<const std::byte> arguments,
                        std::vector<void*>& pointers);

}  // namespace yoke::remote
