// Copies, as the driver takes them.
#pragma once

#include "api/operations.hpp"

namespace yoke::remote {

/// Throws unless the GPU can reach both ends.
CUDA_MEMCPY3D checked_copy(const box_copy& box);

}  // namespace yoke::remote
