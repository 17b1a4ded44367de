#pragma once

#include "runtime.cuh"

namespace suite::stencil {

__global__ void advance(int side, const float* __restrict__ t, const float* __restrict__ power,
                        float* __restrict__ next) {
  const int x = blockIdx.x * block + threadIdx.x;
  if (x == 0 || x >= side - 1) return;
  const int i = (blockIdx.y + 1) * side + x;
  const float flow = t[i - side] + t[i - 1] + t[i + 1] + t[i + side] - 4 * t[i];
  next[i] = t[i] + spread * flow - cooling * t[i] + power[i];
}

void solve(const input& in, std::vector<float>& temperature) {
  const std::size_t bytes = temperature.size() * sizeof(float);
  float *t, *next, *power;
  for (float** array : {&t, &next, &power}) check(cudaMallocAsync(array, bytes, nullptr));
  check(cudaMemcpyAsync(t, in.temperature.data(), bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpyAsync(power, in.power.data(), bytes, cudaMemcpyHostToDevice));
  check(cudaMemsetAsync(next, 0, bytes));
  const dim3 grid(blocks_for(in.side), in.side - 2);
  for (int step = 0; step < in.steps; ++step) {
    advance<<<grid, block>>>(in.side, t, power, next);
    std::swap(t, next);
  }
  check(cudaGetLastError());
  check(cudaMemcpy(temperature.data(), t, bytes, cudaMemcpyDeviceToHost));
  for (float* array : {t, next, power}) check(cudaFreeAsync(array, nullptr));
}

}  // namespace suite::stencil
