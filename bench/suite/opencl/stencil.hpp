#pragma once

#include "runtime.hpp"

namespace suite::stencil {

void solve(const input& in, std::vector<float>& temperature) {
  const std::size_t bytes = temperature.size() * sizeof(float);
  cl::KernelFunctor<int, cl::Buffer, cl::Buffer, cl::Buffer> advance(program(), "advance_heat");
  cl::Buffer t(CL_MEM_READ_WRITE, bytes), next(CL_MEM_READ_WRITE, bytes), power(CL_MEM_READ_ONLY, bytes);
  cl::enqueueWriteBuffer(t, CL_FALSE, 0, bytes, in.temperature.data());
  cl::enqueueWriteBuffer(power, CL_FALSE, 0, bytes, in.power.data());
  cl::enqueueCopyBuffer(t, next, 0, 0, bytes);
  const cl::EnqueueArgs grid(cl::NDRange((in.side + 255) / 256 * 256, in.side - 2), cl::NDRange(256, 1));
  for (int step = 0; step < in.steps; ++step) {
    advance(grid, in.side, t, power, next);
    std::swap(t, next);
  }
  cl::enqueueReadBuffer(t, CL_TRUE, 0, bytes, temperature.data());
}

}  // namespace suite::stencil
