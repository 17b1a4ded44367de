// Which machine this is, among those that share a profile or a home folder.
#pragma once

#include <string>

namespace yoke::detail {

/// Names the CPU, the usable cores, the GPUs and their link, without starting CUDA.
const std::string& machine_key();

}  // namespace yoke::detail
