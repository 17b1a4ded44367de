// The kernels that run both on a GPU and on the test double. nvcc makes device code of this file, and the
// double includes it under its own definitions of the macros and of CUDA's built-in names.
#pragma once

#include <cstddef>
#include <cstdio>

#include "kernel_types.hpp"

#ifdef __CUDACC__
#define KERNEL(name, ...) extern "C" __global__ void name(__VA_ARGS__)
#define VARIABLE(space, name, size, ...) space unsigned name[size] = {__VA_ARGS__}

__device__ inline void pass_time(unsigned milliseconds) {
  const auto now = [] {
    unsigned long long nanoseconds = 0;
#ifdef __CUDA_ARCH__
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
#endif
    return nanoseconds;
  };
  const auto end = now() + milliseconds * 1'000'000ULL;
  while (now() < end) {
  }
}

__device__ inline void write_astray() { *reinterpret_cast<volatile unsigned*>(8) = 1; }
#endif

#define FOR_EACH(i, n) \
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += gridDim.x * blockDim.x)

// NOLINTBEGIN(misc-definitions-in-headers): each program includes this once.
VARIABLE(__device__, tally, 4, 1, 2, 3, 4);
VARIABLE(__constant__, weights, 4, 10, 20, 30, 40);

KERNEL(fill, unsigned* out, std::size_t n, unsigned first) {
  FOR_EACH(i, n) out[i] = first + static_cast<unsigned>(i);
}

KERNEL(add, unsigned* data, std::size_t n, unsigned amount) { FOR_EACH(i, n) data[i] += amount; }

KERNEL(copy, unsigned* out, const unsigned* in, std::size_t n) { FOR_EACH(i, n) out[i] = in[i]; }

/// The result shows a launch that was lost, repeated or out of order.
KERNEL(chain, unsigned* state, unsigned link) { *state = chained(*state, link); }

KERNEL(set_even_bytes, unsigned char* bytes, std::size_t n, unsigned char value) {
  FOR_EACH(i, n / 2) bytes[2 * i] = value;
}

KERNEL(double_list, list_node* node) {
  for (; node != nullptr; node = node->next) node->value *= 2;
}

KERNEL(add_weights, unsigned times) { tally[threadIdx.x] += times * weights[threadIdx.x]; }

/// Writes the grid's and the block's sizes, and counts the threads in out[6].
KERNEL(measure_shape, unsigned* out) {
  const unsigned sizes[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
  if (atomicAdd(&out[6], 1U) != 0) return;
  for (int i = 0; i < 6; ++i) out[i] = sizes[i];
}

KERNEL(sum_arguments, char a, double b, short c, wide_argument d, bool e, large_argument f, double* out) {
  *out = a + b + c + d.low + d.high + (e ? 1 : 0);
  for (const unsigned word : f.words) *out += word;
}

KERNEL(say, int number) { printf("the kernel says %d, %.2f and %s\n", number, number / 4.0, "text"); }

KERNEL(delay, unsigned milliseconds) { pass_time(milliseconds); }

KERNEL(fault, bool really) {
  if (really) write_astray();
}
// NOLINTEND(misc-definitions-in-headers)
