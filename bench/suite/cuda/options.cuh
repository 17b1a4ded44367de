#pragma once

#include "runtime.cuh"

namespace suite::options {

__global__ void value(int n, const float* spot, const float* strike, const float* years, float* price) {
  const int i = blockIdx.x * block + threadIdx.x;
  if (i >= n) return;
  const float spread = volatility * sqrtf(years[i]);
  const float d1 = (logf(spot[i] / strike[i]) + rate * years[i]) / spread + spread / 2;
  const float owed = strike[i] * expf(-rate * years[i]);
  price[i] = (spot[i] * erfcf(-d1 * root_half) - owed * erfcf((spread - d1) * root_half)) / 2;
}

void solve(const input& in, std::vector<float>& price) {
  const std::size_t bytes = price.size() * sizeof(float);
  float *spot, *strike, *years, *out;
  for (float** array : {&spot, &strike, &years, &out}) check(cudaMallocAsync(array, bytes, nullptr));
  check(cudaMemcpyAsync(spot, in.spot.data(), bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpyAsync(strike, in.strike.data(), bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpyAsync(years, in.years.data(), bytes, cudaMemcpyHostToDevice));
  value<<<blocks_for(price.size()), block>>>(static_cast<int>(price.size()), spot, strike, years, out);
  check(cudaGetLastError());
  check(cudaMemcpy(price.data(), out, bytes, cudaMemcpyDeviceToHost));
  for (float* array : {spot, strike, years, out}) check(cudaFreeAsync(array, nullptr));
}

}  // namespace suite::options
