#pragma once

#include <cfloat>

#include "runtime.cuh"

namespace suite::kmeans {

constexpr int values = clusters * dimensions;
static_assert(values == block, "each thread of a block looks after one value");

__global__ void assign(int n, const float* __restrict__ features, const float* __restrict__ all_centres,
                       double* all_sums) {
  __shared__ __align__(16) float centres[values], sums[values];
  __shared__ int counts[clusters];
  centres[threadIdx.x] = all_centres[threadIdx.x];
  sums[threadIdx.x] = 0;
  if (threadIdx.x < clusters) counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * block + threadIdx.x; i < n; i += gridDim.x * block) {
    float p[dimensions];
    for (int d = 0; d < dimensions; ++d) p[d] = features[d * n + i];
    float least = FLT_MAX;
    int best = 0;
    for (int k = 0; k < clusters; ++k) {
      float distance = 0;
      for (int d = 0; d < dimensions; ++d) {
        const float gap = p[d] - centres[k * dimensions + d];
        distance += gap * gap;
      }
      best = distance < least ? k : best;
      least = distance < least ? distance : least;
    }
    for (int d = 0; d < dimensions; ++d) atomicAdd(&sums[d * clusters + best], p[d]);
    atomicAdd(&counts[best], 1);
  }
  __syncthreads();
  atomicAdd(&all_sums[threadIdx.x], sums[threadIdx.x]);
  if (threadIdx.x < clusters) atomicAdd(&all_sums[values + threadIdx.x], counts[threadIdx.x]);
}

__global__ void move_centres(const double* sums, float* centres) {
  const int k = threadIdx.x / dimensions, d = threadIdx.x % dimensions;
  if (sums[values + k] > 0)
    centres[threadIdx.x] = static_cast<float>(sums[d * clusters + k] / sums[values + k]);
}

void solve(const input& in, std::vector<float>& centres) {
  float *features, *current;
  double* sums;
  check(cudaMallocAsync(&features, in.features.size() * sizeof(float), nullptr));
  check(cudaMallocAsync(&current, values * sizeof(float), nullptr));
  check(cudaMallocAsync(&sums, (values + clusters) * sizeof(double), nullptr));
  check(cudaMemcpyAsync(features, in.features.data(), in.features.size() * sizeof(float),
                        cudaMemcpyHostToDevice));
  check(cudaMemcpyAsync(current, in.centres.data(), values * sizeof(float), cudaMemcpyHostToDevice));
  for (int iteration = 0; iteration < in.iterations; ++iteration) {
    check(cudaMemsetAsync(sums, 0, (values + clusters) * sizeof(double)));
    assign<<<blocks_for(in.points / 4), block>>>(in.points, features, current, sums);
    move_centres<<<1, values>>>(sums, current);
  }
  check(cudaGetLastError());
  check(cudaMemcpy(centres.data(), current, values * sizeof(float), cudaMemcpyDeviceToHost));
  for (void* array : std::initializer_list<void*>{features, current, sums})
    check(cudaFreeAsync(array, nullptr));
}

}  // namespace suite::kmeans
