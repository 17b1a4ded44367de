#pragma once

#include "runtime.cuh"

namespace suite::bfs {

__global__ void expand(int n, int depth, const int* __restrict__ first_edge, const int* __restrict__ targets,
                       int* level, int* deepest) {
  const int v = blockIdx.x * block + threadIdx.x;
  if (v >= n || level[v] != depth) return;
  bool grew = false;
  for (int e = first_edge[v]; e < first_edge[v + 1]; ++e) {
    if (level[targets[e]] >= 0) continue;
    level[targets[e]] = depth + 1;
    grew = true;
  }
  if (grew) *deepest = depth + 1;
}

void solve(const input& in, std::vector<int>& level) {
  const std::size_t n = in.nodes, edges = in.targets.size();
  int *first_edge, *targets, *levels, *deepest;
  check(cudaMallocAsync(&first_edge, (n + 1) * sizeof(int), nullptr));
  check(cudaMallocAsync(&targets, edges * sizeof(int), nullptr));
  check(cudaMallocAsync(&levels, n * sizeof(int), nullptr));
  check(cudaMallocAsync(&deepest, sizeof(int), nullptr));
  check(cudaMemcpyAsync(first_edge, in.first_edge.data(), (n + 1) * sizeof(int), cudaMemcpyHostToDevice));
  check(cudaMemcpyAsync(targets, in.targets.data(), edges * sizeof(int), cudaMemcpyHostToDevice));
  check(cudaMemsetAsync(levels, -1, n * sizeof(int)));
  for (int* first : {levels, deepest}) check(cudaMemsetAsync(first, 0, sizeof(int)));
  for (int depth = 0, reached = 0; reached == depth; ++depth) {
    expand<<<blocks_for(n), block>>>(in.nodes, depth, first_edge, targets, levels, deepest);
    check(cudaGetLastError());
    check(cudaMemcpy(&reached, deepest, sizeof(int), cudaMemcpyDeviceToHost));
  }
  check(cudaMemcpy(level.data(), levels, n * sizeof(int), cudaMemcpyDeviceToHost));
  for (int* array : {first_edge, targets, levels, deepest}) check(cudaFreeAsync(array, nullptr));
}

}  // namespace suite::bfs
