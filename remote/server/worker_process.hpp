// The life of a worker process.
#pragma once

#include "worker/serve_calls.hpp"

namespace yoke::remote {

/// Takes the supervisor's orders, confines the process, and gives `serve` the link to the client. The process
/// ends when `serve` does, when the supervisor is gone, or a second after the link has ended.
[[noreturn]] void run_worker(void (*serve)(link&, const worker_settings&));

}  // namespace yoke::remote
