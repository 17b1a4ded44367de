// Which GPUs are this process's to choose. These start CUDA.
#pragma once

#include <vector>

#include "yoke/policy.hpp"

namespace yoke::detail {

/// For the default policy: those that YOKE_DEVICES and this rank's share allow.
const std::vector<int>& default_gpus();

/// For a GPU policy: the one that it names; or `holder`, where the data is, unless that is the host; or the
/// first of this process's.
int forced_gpu(const policy& where, int holder);

}  // namespace yoke::detail
