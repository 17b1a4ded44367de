// Launches in every form, with their arguments, symbols and output.
#pragma once

// For the kernel `insist`, in release builds too.
#undef NDEBUG
#include <cassert>

#include "support.cuh"

CASE(launch_forms, anywhere) {
  unsigned* out = on_device(7);
  const dim3 grid(3, 2, 4);
  const dim3 block(5, 7, 2);
  const auto expect_shape = [&] {
    OK(cudaGetLastError());
    EXPECT(download(out, 7) == words{3, 2, 4, 5, 7, 2, 24 * 70});
    OK(cudaMemset(out, 0, 7 * sizeof(unsigned)));
  };
  measure_shape<<<grid, block>>>(out);
  expect_shape();

  void* arguments[] = {static_cast<void*>(&out)};
  OK(cudaLaunchKernel(measure_shape, grid, block, arguments, 64, nullptr));
  expect_shape();

  cudaLaunchAttribute priority{};
  priority.id = cudaLaunchAttributePriority;
  const cudaLaunchConfig_t config{grid, block, 0, new_stream(cudaStreamDefault), &priority, 1};
  OK(cudaLaunchKernelEx(&config, measure_shape, out));
  expect_shape();
}

CASE(launch_arguments, anywhere) {
  auto* sums = on_device<double>(3);
  large_argument large{};
  delay<<<1, 1>>>(head_start);
  for (unsigned i = 0; i < 3; ++i) {
    count_from(large.words, 900, i);
    sum_arguments<<<1, 1>>>(1, 0.5, -300, {0.25F, 1e6}, true, large, sums + i);
  }
  const auto results = download(sums, 3);
  for (unsigned i = 0; i < 3; ++i) EXPECT(results[i] == 2.75 - 300 + 1e6 + 450 * 899 + 900 * i);
}

CASE(launch_order, anywhere) {
  constexpr unsigned n = 20'000;
  unsigned* state = on_device(1);
  for (unsigned link = 0; link < n; ++link) chain<<<1, 1>>>(state, link);
  EXPECT_EQ(value_at(state), chain_of(n));
}

// cases_test.sh compares what this prints with kernel_output.txt.
CASE(kernel_output, anywhere) {
  std::puts("before");
  for (int i = 1; i <= 3; ++i) say<<<1, 1>>>(i);
  OK(cudaDeviceSynchronize());
  std::puts("between");
  say<<<1, 1>>>(4);
  OK(cudaStreamSynchronize(nullptr));
  std::puts("after");
}

CASE(symbols, anywhere) {
  words values(4);
  std::size_t size = 0;
  OK(cudaGetSymbolSize(&size, tally));
  EXPECT_EQ(size, 16);
  add_weights<<<1, 4>>>(2);
  OK(cudaMemcpyFromSymbol(values.data(), tally, size));
  EXPECT(values == words{21, 42, 63, 84});

  const unsigned changed[] = {100, 200};
  OK(cudaMemcpyToSymbol(weights, changed, sizeof changed, sizeof(unsigned)));
  add_weights<<<1, 4>>>(1);
  void* address = nullptr;
  OK(cudaGetSymbolAddress(&address, tally));
  add<<<1, 4>>>(static_cast<unsigned*>(address), 4, 1000);
  EXPECT(download(static_cast<unsigned*>(address), 4) == words{1031, 1142, 1263, 1124});
  cudaPointerAttributes of_symbol{};
  OK(cudaPointerGetAttributes(&of_symbol, address));
  EXPECT_EQ(of_symbol.type, cudaMemoryTypeDevice);

  unsigned* last = pinned(1);
  OK(cudaMemcpyFromSymbolAsync(last, tally, 4, 12));
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(*last, 1124);
  EXPECT_EQ(cudaMemcpyToSymbol(weights, changed, sizeof changed, 12), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGetSymbolAddress(&address, static_cast<const void*>(changed)), cudaErrorInvalidSymbol);
}

/// Returns only if all blocks run at once.
__global__ void meet(unsigned* arrived) {
  atomicAdd(arrived, 1U);
  while (atomicAdd(arrived, 0U) < gridDim.x) {
  }
}

CASE(launch_cooperative, on_gpu) {
  int each = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, meet, 1, 0));
  const int blocks = each * attribute(cudaDevAttrMultiProcessorCount);
  unsigned* arrived = on_device(1);
  void* arguments[] = {static_cast<void*>(&arrived)};
  OK(cudaLaunchCooperativeKernel(meet, blocks, 1, arguments));
  EXPECT_EQ(value_at(arrived), blocks);
  EXPECT_EQ(cudaLaunchCooperativeKernel(meet, blocks + 1, 1, arguments), cudaErrorCooperativeLaunchTooLarge);

  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t config{dim3(blocks + 1), dim3(1), 0, nullptr, &cooperative, 1};
  EXPECT_EQ(cudaLaunchKernelEx(&config, meet, arrived), cudaErrorCooperativeLaunchTooLarge);
}

template <typename T>
__global__ void reverse_in_shared(T* data, unsigned n) {
  extern __shared__ unsigned char room[];
  T* staged = reinterpret_cast<T*>(room);
  FOR_EACH(i, n) staged[i] = data[i];
  __syncthreads();
  FOR_EACH(i, n) data[i] = staged[n - 1 - i];
}

CASE(launch_with_large_shared_memory, on_gpu) {
  constexpr unsigned n = 15'000;
  constexpr int size = n * sizeof(unsigned);
  unsigned* data = on_device(n);
  fill<<<8, 64>>>(data, n, 0);
  reverse_in_shared<<<1, 256, size>>>(data, n);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  OK(cudaFuncSetAttribute(reverse_in_shared<unsigned>, cudaFuncAttributeMaxDynamicSharedMemorySize, size));
  reverse_in_shared<<<1, 256, size>>>(data, n);
  OK(cudaGetLastError());
  EXPECT_EQ(value_at(data), n - 1);

  cudaFuncAttributes facts{};
  OK(cudaFuncGetAttributes(&facts, reverse_in_shared<unsigned>));
  EXPECT_EQ(facts.maxDynamicSharedSizeBytes, size);
  int grid = 0;
  int block = 0;
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, reverse_in_shared<unsigned>, size));
  std::printf("%d registers, PTX %d, binary %d; fullest at %d x %d\n", facts.numRegs, facts.ptxVersion,
              facts.binaryVersion, grid, block);

  // A launch that has succeeded before is refused once the limit is lowered.
  OK(cudaFuncSetAttribute(reverse_in_shared<unsigned>, cudaFuncAttributeMaxDynamicSharedMemorySize, 1024));
  reverse_in_shared<<<1, 256, size>>>(data, n);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
}

__global__ void use_heap(std::size_t size, unsigned* got) {
  void* block = malloc(size);
  *got = block != nullptr ? 1 : 0;
  free(block);
}

CASE(device_heap, on_gpu) {
  std::size_t limit = 0;
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 * mebibyte));
  OK(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
  EXPECT_EQ(limit, 64 * mebibyte);
  unsigned* got = on_device(2);
  use_heap<<<1, 1>>>(32 * mebibyte, got);
  use_heap<<<1, 1>>>(128 * mebibyte, got + 1);
  EXPECT(download(got, 2) == words{1, 0});
}

__global__ void insist(int answer) { assert(answer == 42); }

CASE(device_assert, on_gpu) {
  insist<<<1, 1>>>(42);
  OK(cudaDeviceSynchronize());
  insist<<<1, 1>>>(41);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorAssert);
}
