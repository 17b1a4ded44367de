// Host functions, which the server's streams wait for and a thread here runs.
#pragma once

#include <cstdint>
#include <functional>

namespace yoke::remote {

struct gpu_server;

/// Returns the number by which the server asks for `function`, which gets the stream's status. A graph's may
/// run any number of times, so it is kept.
std::uint64_t expect_callback(gpu_server& host, std::function<void(int)> function, bool keep);

}  // namespace yoke::remote
