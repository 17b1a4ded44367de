// What the command line leaves open comes from the environment, or else from a file.
#pragma once

#include "remote/remote_run.hpp"

namespace yoke::cli {

inline constexpr const char* key_variable = "YOKE_KEY";

/// Fills in the servers, the key, the count of GPUs and the interface for UCX. Throws, naming the variable or
/// the line, if one is wrong, and if no server is named anywhere.
remote_options with_settings(remote_options given);

/// Bytes, from a size in the words that YOKE_GPU_MEMORY takes; 0 if it is empty. Throws for --gpu-memory.
std::uint64_t gpu_memory_bytes(const std::string& text);

/// Throws unless UCX works on `interface`, or that is empty. It tries in a process of its own.
void require_ucx(const std::string& interface);

}  // namespace yoke::cli
