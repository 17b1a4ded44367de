// What `yoke devices --server` learns of a server: both ends of an inspection.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wire/link.hpp"

namespace yoke::remote {

struct remote_gpu {
  std::string name;
  std::uint64_t memory = 0;
  std::uint64_t free_memory = 0;
};

struct inspection {
  std::vector<remote_gpu> gpus;
  std::string problem;     ///< Why there are no GPUs.
  double round_trip = 0;   ///< The median, in seconds.
  double upload_rate = 0;  ///< Between the two hosts' memories, in bytes a second.
  double download_rate = 0;
};

/// Takes under a second on a local network.
inspection inspect(link& worker);

/// Throws `link_error` when the link ends.
[[noreturn]] void answer_inspection(link& client);

}  // namespace yoke::remote
