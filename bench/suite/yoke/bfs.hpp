#pragma once

#include <yoke/yoke.hpp>

#include "problems.hpp"

namespace suite::bfs {

void solve(const input& in, std::vector<int>& level) {
  const yoke::borrowed starts(in.first_edge), ends(in.targets);
  yoke::vector<int> levels(in.nodes, -1), reached(1);
  yoke::fill(levels.subspan(0, 1), 0);
  for (int depth = 0; reached.read()[0] == depth; ++depth) {
    const auto expand = YOKE_FN((std::size_t v, auto first_edge, auto targets, auto level, auto deepest) {
      if (level.load(v) != depth) return;
      for (int e = first_edge[v], end = first_edge[v + 1]; e < end; ++e) {
        if (level.load(targets[e]) >= 0) continue;
        level.store(targets[e], depth + 1);
        deepest.max(0, depth + 1);
      }
    });
    yoke::for_each_index(in.nodes, expand, read(starts), read(ends), atomic(levels), max_into(reached));
  }
  yoke::copy(levels, level);
}

}  // namespace suite::bfs
