// The process that holds the key: it checks each connection, and hands it to the client's worker.
#pragma once

#include "server/workers.hpp"
#include "wire/key.hpp"

namespace yoke::remote {

/// Makes SIGTERM, SIGINT and SIGCHLD wait for `supervise`. For a process with one thread.
descriptor hold_signals();

/// Serves until SIGINT, or until the last client has left after SIGTERM. A second SIGTERM acts as SIGINT.
/// `metrics` listens for Prometheus, or is empty.
void supervise(const descriptor& listener, const descriptor& signals, const secret& key, workers& all,
               const descriptor& metrics);

}  // namespace yoke::remote
