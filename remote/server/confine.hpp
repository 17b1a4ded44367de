// Taking from a worker what it does not need.
#pragma once

#include "server/control.hpp"

namespace yoke::remote {

/// Whether the kernel can hide a file from a process of its owner's.
bool can_hide_files();

/// For a process with one thread. It stops being root, loses every capability and cannot be traced. Where the
/// kernel has Landlock it can no longer read the key, write outside the code cache, /tmp and the devices,
/// make TCP connections, or trace or signal another process. Throws if a step fails.
void confine(const worker_orders& orders);

}  // namespace yoke::remote
