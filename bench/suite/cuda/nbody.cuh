#pragma once

#include "runtime.cuh"

namespace suite::nbody {

constexpr int tile_size = 128;

__global__ void advance(int n, const body* __restrict__ now, body* __restrict__ v, body* __restrict__ next) {
  __shared__ body tile[tile_size];
  const int own = threadIdx.x, i = blockIdx.x * tile_size + own;
  const body me = now[min(i, n - 1)];
  float ax = 0, ay = 0, az = 0;
  for (int first = 0; first < n; first += tile_size) {
    tile[own] = first + own < n ? now[first + own] : body{};
    __syncthreads();
#pragma unroll 32
    for (int j = 0; j < tile_size; ++j) {
      const float dx = tile[j].x - me.x, dy = tile[j].y - me.y, dz = tile[j].z - me.z;
      const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
      const float pull = tile[j].mass * inverse * inverse * inverse;
      ax += pull * dx, ay += pull * dy, az += pull * dz;
    }
    __syncthreads();
  }
  if (i >= n) return;
  v[i] = {v[i].x + ax * time_step, v[i].y + ay * time_step, v[i].z + az * time_step, 0};
  next[i] = {me.x + v[i].x * time_step, me.y + v[i].y * time_step, me.z + v[i].z * time_step, me.mass};
}

void solve(const input& in, std::vector<body>& bodies) {
  const int n = static_cast<int>(bodies.size());
  body *now, *v, *next;
  for (body** array : {&now, &v, &next}) check(cudaMallocAsync(array, n * sizeof(body), nullptr));
  check(cudaMemcpyAsync(now, in.bodies.data(), n * sizeof(body), cudaMemcpyHostToDevice));
  check(cudaMemsetAsync(v, 0, n * sizeof(body)));
  for (int step = 0; step < in.steps; ++step) {
    advance<<<(n + tile_size - 1) / tile_size, tile_size>>>(n, now, v, next);
    std::swap(now, next);
  }
  check(cudaGetLastError());
  check(cudaMemcpy(bodies.data(), now, n * sizeof(body), cudaMemcpyDeviceToHost));
  for (body* array : {now, v, next}) check(cudaFreeAsync(array, nullptr));
}

}  // namespace suite::nbody
