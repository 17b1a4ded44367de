#pragma once

#include "problems.hpp"

namespace suite::bfs {

void solve(const input& in, std::vector<int>& level) {
  level.assign(in.nodes, -1);
  level[0] = 0;
  std::vector<int> queue{0};
  for (std::size_t head = 0; head < queue.size(); ++head) {
    const int v = queue[head];
    for (int e = in.first_edge[v]; e < in.first_edge[v + 1]; ++e) {
      if (level[in.targets[e]] >= 0) continue;
      level[in.targets[e]] = level[v] + 1;
      queue.push_back(in.targets[e]);
    }
  }
}

}  // namespace suite::bfs
