// The arrays in device memory, and the peers that work on them.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>

#include "workload.hpp"

namespace bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
using cuda_array = std::unique_ptr<T, cudaError_t (*)(void*)>;

template <class T>
cuda_array<T> on_device(std::size_t n) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, n * sizeof(T)));
  return {memory, cudaFree};
}

template <class T>
cuda_array<T> pinned(std::size_t n) {
  T* memory = nullptr;
  check(cudaMallocHost(&memory, n * sizeof(T)));
  return {memory, cudaFreeHost};
}

template <class T>
void copy(T* to, const T* from, std::size_t n) {
  check(cudaMemcpy(to, from, n * sizeof(T), cudaMemcpyDefault));
}

struct device_data {
  explicit device_data(std::size_t n)
      : x(on_device<float>(n)),
        y(on_device<float>(n)),
        out(on_device<float>(n)),
        keys(on_device<int>(n)),
        out_keys(on_device<int>(n)) {}

  [[nodiscard]] arrays first(std::size_t n) const {
    return {n, x.get(), y.get(), keys.get(), out.get(), out_keys.get(), counts.get()};
  }

  cuda_array<float> x, y, out;
  cuda_array<int> keys, out_keys;
  cuda_array<int> counts = on_device<int>(bins);
};

/// CUB, with its scratch allocated beforehand and its results written straight to pinned memory.
runner cub_runner(std::size_t most);
double run_thrust_cuda(operation op, const arrays& a);
/// One thread for each element of saxpy or option.
double run_bare_kernel(operation op, const arrays& a);

struct square {
  __host__ __device__ float operator()(float x) const { return x * x; }
};
/// The sum of the squares of the upper half.
float thrust_in_steps(const arrays& a);
float thrust_fused(const arrays& a);

}  // namespace bench
