#pragma once

#include "runtime.hpp"

namespace suite::path {

void solve(const input& in, std::vector<int>& cost) {
  const std::size_t bytes = cost.size() * sizeof(int);
  cl::KernelFunctor<int, int, cl::Buffer, cl::Buffer, cl::Buffer> descend(program(), "descend");
  cl::Buffer wall(CL_MEM_READ_ONLY, in.wall.size()), last(CL_MEM_READ_WRITE, bytes),
      next(CL_MEM_READ_WRITE, bytes);
  cl::enqueueWriteBuffer(wall, CL_FALSE, 0, in.wall.size(), in.wall.data());
  cl::CommandQueue::getDefault().enqueueFillBuffer(last, 0, 0, bytes);
  for (int row = 0; row < in.rows; ++row) {
    descend(over(cost.size()), in.columns, row, wall, last, next);
    std::swap(last, next);
  }
  cl::enqueueReadBuffer(last, CL_TRUE, 0, bytes, cost.data());
}

}  // namespace suite::path
