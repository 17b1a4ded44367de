// Runs one client's CUDA calls.
#pragma once

#include <cstddef>
#include <filesystem>

#include "wire/link.hpp"

namespace yoke::remote {

struct worker_settings {
  std::size_t gpu_memory = 0;        ///< The most that the client may hold on each GPU; 0 for no limit.
  std::filesystem::path code_cache;  ///< Where workers share device code; empty for nowhere.
  int ledger = -1;  ///< A file that the workers of a lease have open, to share `gpu_memory`; or -1.
};

/// Returns when the link ends. Throws if the client breaks the protocol. Loads CUDA by its libraries' names.
void serve_calls(link& client, const worker_settings& settings);

}  // namespace yoke::remote
