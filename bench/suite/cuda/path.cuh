#pragma once

#include "runtime.cuh"

namespace suite::path {

__global__ void descend(int n, const std::uint8_t* __restrict__ wall, const int* __restrict__ last,
                        int* __restrict__ next) {
  const int x = blockIdx.x * block + threadIdx.x;
  if (x < n) next[x] = wall[x] + min(min(last[max(x - 1, 0)], last[x]), last[min(x + 1, n - 1)]);
}

void solve(const input& in, std::vector<int>& cost) {
  const std::size_t n = in.columns;
  std::uint8_t* wall;
  int *last, *next;
  check(cudaMallocAsync(&wall, in.wall.size(), nullptr));
  for (int** array : {&last, &next}) check(cudaMallocAsync(array, n * sizeof(int), nullptr));
  check(cudaMemcpyAsync(wall, in.wall.data(), in.wall.size(), cudaMemcpyHostToDevice));
  check(cudaMemsetAsync(last, 0, n * sizeof(int)));
  for (int row = 0; row < in.rows; ++row) {
    descend<<<blocks_for(n), block>>>(in.columns, wall + row * n, last, next);
    std::swap(last, next);
  }
  check(cudaGetLastError());
  check(cudaMemcpy(cost.data(), last, n * sizeof(int), cudaMemcpyDeviceToHost));
  for (void* array : std::initializer_list<void*>{wall, last, next}) check(cudaFreeAsync(array, nullptr));
}

}  // namespace suite::path
