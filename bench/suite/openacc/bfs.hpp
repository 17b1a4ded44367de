#pragma once

#include "problems.hpp"

namespace suite::bfs {

void solve(const input& in, std::vector<int>& level) {
  const int n = in.nodes;
  const int *first_edge = in.first_edge.data(), *targets = in.targets.data();
  int* levels = level.data();
  int deepest[1] = {0};
#pragma acc data copyin(first_edge[ : n + 1], targets[ : first_edge[n]], deepest) copyout(levels[ : n])
  {
#pragma acc parallel loop gang vector vector_length(128)
    for (int v = 0; v < n; ++v) levels[v] = v == 0 ? 0 : -1;
    for (int depth = 0; deepest[0] == depth; ++depth) {
#pragma acc parallel loop gang vector vector_length(128)
      for (int v = 0; v < n; ++v) {
        if (levels[v] != depth) continue;
        for (int e = first_edge[v]; e < first_edge[v + 1]; ++e) {
          if (levels[targets[e]] < 0) deepest[0] = levels[targets[e]] = depth + 1;
        }
      }
#pragma acc update self(deepest)
    }
  }
}

}  // namespace suite::bfs
