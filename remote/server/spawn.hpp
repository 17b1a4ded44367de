// Starting a worker process.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>

#include "server/control.hpp"

namespace yoke::remote {

struct spawned {
  pid_t process = 0;
  descriptor control;
};

/// Runs `program` under these orders. It sees only `gpus` of the server's, or all if that is empty. Throws
/// `link_error`.
spawned spawn_worker(const std::string& program, const worker_orders& orders,
                     std::span<const std::size_t> gpus = {});

}  // namespace yoke::remote
