#pragma once

#include <atomic>

#include "problems.hpp"

namespace suite::bfs {

void solve(const input& in, std::vector<int>& level) {
  constexpr auto relaxed = std::memory_order_relaxed;
#pragma omp parallel for schedule(static)
  for (int v = 0; v < in.nodes; ++v) level[v] = v == 0 ? 0 : -1;
  const int *first_edge = in.first_edge.data(), *targets = in.targets.data();
  int* levels = level.data();
  for (int depth = 0, grew = 1; grew != 0; ++depth) {
    grew = 0;
#pragma omp parallel for schedule(dynamic, 16384) reduction(| : grew) \
    firstprivate(first_edge, targets, levels, depth)
    for (int v = 0; v < in.nodes; ++v) {
      if (std::atomic_ref(levels[v]).load(relaxed) != depth) continue;
      for (int e = first_edge[v], end = first_edge[v + 1]; e < end; ++e) {
        const std::atomic_ref reached(levels[targets[e]]);
        if (reached.load(relaxed) >= 0) continue;
        reached.store(depth + 1, relaxed);
        grew = 1;
      }
    }
  }
}

}  // namespace suite::bfs
