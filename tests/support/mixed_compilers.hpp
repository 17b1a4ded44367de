// One call, instantiated by nvcc in one object and by the host compiler in another.
#pragma once

#include <vector>

namespace yoke_test {

/// Scrambles `values` under a forced `gpu`, in code that nvcc compiled.
void scramble_through_nvcc(std::vector<int>& values);

}  // namespace yoke_test
