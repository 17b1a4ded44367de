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

/// An empty file for the workers of one lease to share. Throws `link_error`.
descriptor make_ledger();

/// Runs `program` under these orders. It sees only `gpus` of the server's, or all if that is empty, and
/// inherits any `ledger`. Throws `link_error`.
spawned spawn_worker(const std::string& program, const worker_orders& orders,
                     std::span<const std::size_t> gpus = {}, const descriptor* ledger = nullptr);

}  // namespace yoke::remote
