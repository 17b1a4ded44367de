// What `yoke run --stats` prints.
#pragma once

#include <cstdint>

namespace yoke::remote {

enum class statistic : std::uint8_t { calls, round_trips, bytes_up, bytes_down };

/// Towards the function that this thread is in.
void count(statistic what, std::uint64_t amount);

void print_statistics();

}  // namespace yoke::remote
