#pragma once

#include "runtime.hpp"

namespace suite::bfs {

void solve(const input& in, std::vector<int>& level) {
  const std::size_t n = in.nodes, edges = in.targets.size();
  cl::KernelFunctor<int, int, cl::Buffer, cl::Buffer, cl::Buffer, cl::Buffer> expand(program(), "expand");
  const cl::Buffer first_edge(CL_MEM_READ_ONLY, (n + 1) * sizeof(int)),
      targets(CL_MEM_READ_ONLY, edges * sizeof(int));
  const cl::Buffer levels(CL_MEM_READ_WRITE, n * sizeof(int)), deepest(CL_MEM_READ_WRITE, sizeof(int));
  const cl::CommandQueue queue = cl::CommandQueue::getDefault();
  queue.enqueueWriteBuffer(first_edge, CL_FALSE, 0, (n + 1) * sizeof(int), in.first_edge.data());
  queue.enqueueWriteBuffer(targets, CL_FALSE, 0, edges * sizeof(int), in.targets.data());
  queue.enqueueFillBuffer(levels, -1, 0, n * sizeof(int));
  for (const cl::Buffer& first : {levels, deepest}) queue.enqueueFillBuffer(first, 0, 0, sizeof(int));
  for (int depth = 0, reached = 0; reached == depth; ++depth) {
    expand(over(n), in.nodes, depth, first_edge, targets, levels, deepest);
    queue.enqueueReadBuffer(deepest, CL_TRUE, 0, sizeof(int), &reached);
  }
  queue.enqueueReadBuffer(levels, CL_TRUE, 0, n * sizeof(int), level.data());
}

}  // namespace suite::bfs
