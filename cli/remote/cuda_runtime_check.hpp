// Whether a program's CUDA runtime can be replaced.
#pragma once

#include <string>
#include <string_view>

namespace yoke::cli {

/// What keeps the program with these bytes from running remotely, with the fix. Empty if nothing does, or if
/// it is not a 64-bit ELF file whose sections can be read.
std::string cuda_runtime_problem(std::string_view program);

/// Throws if the program in `file` has such a problem.
void check_cuda_runtime(const std::string& file);

}  // namespace yoke::cli
