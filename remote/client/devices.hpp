// The GPUs that the program sees.
#pragma once

#include <deque>

#include "client/servers.hpp"

namespace yoke::remote {

struct device {
  int number;
  gpu_server& host;
  int number_on_host;
  device_facts facts;
};

/// Those of all servers in order, or as CUDA_VISIBLE_DEVICES picks them. A runtime call starts CUDA, and
/// throws if there are none.
std::deque<device>& devices();

device& device_at(int number);

/// A location as its server numbers it. Throws unless it is a device.
CUmemLocation on_host(CUmemLocation location);

}  // namespace yoke::remote
