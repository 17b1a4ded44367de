// The side channel, and the host functions that wait for it.
#pragma once

#include <cstdint>

#include "wire/link.hpp"

namespace yoke::remote {

/// Until the link ends.
void read_asides(channel& side);

/// A CUDA host function that has the client run its callback number `callback`, and waits until it has.
void run_on_client(void* callback);

}  // namespace yoke::remote
