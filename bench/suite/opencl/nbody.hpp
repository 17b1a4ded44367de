#pragma once

#include "runtime.hpp"

namespace suite::nbody {

void solve(const input& in, std::vector<body>& bodies) {
  const std::size_t bytes = bodies.size() * sizeof(body);
  cl::KernelFunctor<int, cl::Buffer, cl::Buffer, cl::Buffer> advance(program(), "advance_bodies");
  cl::Buffer now(CL_MEM_READ_WRITE, bytes), v(CL_MEM_READ_WRITE, bytes), next(CL_MEM_READ_WRITE, bytes);
  cl::enqueueWriteBuffer(now, CL_FALSE, 0, bytes, in.bodies.data());
  cl::CommandQueue::getDefault().enqueueFillBuffer(v, 0.0F, 0, bytes);
  for (int step = 0; step < in.steps; ++step) {
    advance(over(bodies.size(), 128), static_cast<int>(bodies.size()), now, v, next);
    std::swap(now, next);
  }
  cl::enqueueReadBuffer(now, CL_TRUE, 0, bytes, bodies.data());
}

}  // namespace suite::nbody
