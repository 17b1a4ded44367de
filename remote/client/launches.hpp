// Kernels' arguments.
#pragma once

#include "client/code.hpp"

namespace yoke::remote {

/// As the kernel takes them, from a pointer to each or from the driver's `extra` list. Pinned memory that
/// they point to is shared from now on.
std::vector<std::byte> pack_arguments(const function& called, void** arguments, void** extra);

}  // namespace yoke::remote
