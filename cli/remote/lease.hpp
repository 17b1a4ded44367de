// Getting GPUs from a pool of servers.
#pragma once

#include "remote/servers.hpp"

namespace yoke::cli {

/// Waits in line until `options.gpus` GPUs are held under `id`, and returns the servers that have them.
/// Servers that fail are left out, with a line on standard error. Throws if the others can never meet the
/// wish.
server_list lease_gpus(const named_servers& pool, const remote::lease_id& id, const remote_options& options);

}  // namespace yoke::cli
