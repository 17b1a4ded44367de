// Every form of copy and memset comes down to these.
#pragma once

#include "calls.hpp"

namespace yoke::remote {

struct context;

/// What the program says an address is.
enum class side : std::uint8_t { unknown, host, device };

/// Between the program's own addresses.
struct copy_order : box_copy {
  side to_side = side::unknown;
  side from_side = side::unknown;
};

/// The stream of a call that is not `Async`.
struct queueing {
  CUstream stream = nullptr;
  bool blocking = true;
};
inline queueing queued_in(CUstream stream) { return {stream, false}; }

void copy(const copy_order& order, queueing when);
void set(const box_end& end, const box_size& size, unsigned value, unsigned element, queueing when);

/// With addresses at which a graph in this context finds the memory as it is at each launch.
box_copy for_graph(const copy_order& order, context& user);
std::uint64_t for_graph(const box_end& end, const box_size& size, context& user);

}  // namespace yoke::remote
