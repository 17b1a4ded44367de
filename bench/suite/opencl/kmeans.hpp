#pragma once

#include "runtime.hpp"

namespace suite::kmeans {

void solve(const input& in, std::vector<float>& centres) {
  constexpr int values = clusters * dimensions, groups = 1024;
  const std::size_t bytes = in.features.size() * sizeof(float);
  cl::KernelFunctor<int, cl::Buffer, cl::Buffer, cl::Buffer> assign(program(), "assign_points");
  cl::KernelFunctor<int, cl::Buffer, cl::Buffer> move_centres(program(), "move_centres");
  const cl::Buffer features(CL_MEM_READ_ONLY, bytes), current(CL_MEM_READ_WRITE, values * sizeof(float));
  const cl::Buffer sums(CL_MEM_READ_WRITE, sizeof(float) * groups * (values + clusters));
  cl::enqueueWriteBuffer(features, CL_FALSE, 0, bytes, in.features.data());
  cl::enqueueWriteBuffer(current, CL_FALSE, 0, values * sizeof(float), in.centres.data());
  for (int iteration = 0; iteration < in.iterations; ++iteration) {
    assign(over(groups * values, values), in.points, features, current, sums);
    move_centres(over(values, 32), groups, sums, current);
  }
  cl::enqueueReadBuffer(current, CL_TRUE, 0, values * sizeof(float), centres.data());
}

}  // namespace suite::kmeans
