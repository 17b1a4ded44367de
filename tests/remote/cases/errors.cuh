// Errors come from the same calls as on a local GPU, and last as long.
#pragma once

#include "support.cuh"

/// The call fails with `error`, which is the last error once and harms nothing after it.
#define EXPECT_REFUSAL(call, error)     \
  EXPECT_EQ(call, error);               \
  EXPECT_EQ(cudaGetLastError(), error); \
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess)

CASE(bad_launch_shapes, anywhere) {
  unsigned* data = on_device(1);
  const auto launch = [&](dim3 grid, dim3 block, std::size_t shared) {
    add<<<grid, block, shared>>>(data, 1, 1);
    return cudaPeekAtLastError();
  };
  // The second round follows launches of the same kernel that succeeded.
  for (int round = 0; round < 2; ++round) {
    EXPECT_REFUSAL(launch(1, 1025, 0), cudaErrorInvalidValue);
    EXPECT_REFUSAL(launch(1, {32, 32, 2}, 0), cudaErrorInvalidValue);
    EXPECT_REFUSAL(launch(1, {1, 1, 65}, 0), cudaErrorInvalidValue);
    EXPECT_REFUSAL(launch(0, 1, 0), cudaErrorInvalidValue);
    EXPECT_REFUSAL(launch({1, 65'536, 1}, 1, 0), cudaErrorInvalidValue);
    EXPECT_REFUSAL(launch(1, 1, mebibyte), cudaErrorInvalidValue);
    for (int i = 0; i < 3; ++i) OK(launch(1, 1, 0));
  }
  EXPECT_EQ(value_at(data), 6);
}

CASE(bad_frees, anywhere) {
  unsigned* data = on_device(1000);
  unsigned* locked = pinned(1000);
  EXPECT_REFUSAL(cudaFree(data + 1), cudaErrorInvalidValue);
  int on_stack = 0;
  EXPECT_REFUSAL(cudaFree(&on_stack), cudaErrorInvalidValue);
  EXPECT_REFUSAL(cudaFreeHost(data), cudaErrorInvalidValue);
  OK(cudaFree(nullptr));
  OK(cudaFree(data));
  EXPECT_REFUSAL(cudaFree(data), cudaErrorInvalidValue);
  OK(cudaFreeHost(locked));
  EXPECT_REFUSAL(cudaFreeHost(locked), cudaErrorInvalidValue);
}

CASE(bad_copies, anywhere) {
  auto* data = on_device<unsigned char>(4096);
  auto* neighbour = on_device<unsigned char>(4096);
  bytes host(8192, 1);
  EXPECT_REFUSAL(cudaMemcpy(data, host.data(), 8192, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_REFUSAL(cudaMemcpy(host.data(), data + 1, 4096, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  EXPECT_REFUSAL(cudaMemcpy(nullptr, host.data(), 16, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_REFUSAL(cudaMemcpy(nullptr, data, 16, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  EXPECT_REFUSAL(cudaMemcpy(data, host.data(), 16, static_cast<cudaMemcpyKind>(7)),
                 cudaErrorInvalidMemcpyDirection);
  EXPECT_REFUSAL(cudaMemset(data, 1, 8192), cudaErrorInvalidValue);
  EXPECT_REFUSAL(cudaMemset(nullptr, 1, 16), cudaErrorInvalidValue);
  EXPECT(download(neighbour, 4096) == bytes(4096));
}

CASE(bad_arguments, anywhere) {
  int count = 0;
  cudaDeviceProp facts{};
  cudaEvent_t event = nullptr;
  OK(cudaGetDeviceCount(&count));
  EXPECT_REFUSAL(cudaSetDevice(count), cudaErrorInvalidDevice);
  EXPECT_REFUSAL(cudaSetDevice(-1), cudaErrorInvalidDevice);
  EXPECT_REFUSAL(cudaGetDeviceProperties(&facts, count), cudaErrorInvalidDevice);
  EXPECT_REFUSAL(cudaMalloc(nullptr, 16), cudaErrorInvalidValue);
  EXPECT_REFUSAL(cudaEventCreateWithFlags(&event, 0x100), cudaErrorInvalidValue);
  EXPECT_REFUSAL(cudaEventRecord(nullptr), cudaErrorInvalidResourceHandle);
}

CASE(out_of_memory, anywhere) {
  std::size_t free = 0;
  std::size_t total = 0;
  void* data = nullptr;
  OK(cudaMemGetInfo(&free, &total));
  EXPECT(free > 0 && free <= total);
  EXPECT_REFUSAL(cudaMalloc(&data, total + mebibyte), cudaErrorMemoryAllocation);
  EXPECT_REFUSAL(cudaMalloc(&data, std::size_t{1} << 60), cudaErrorMemoryAllocation);
  EXPECT_EQ(value_at(on_device(1)), 0);
}

CASE(last_error_belongs_to_its_thread, anywhere) {
  EXPECT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
  std::thread([] { EXPECT_EQ(cudaGetLastError(), cudaSuccess); }).join();
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT(std::string_view(cudaGetErrorName(cudaErrorMemoryAllocation)) == "cudaErrorMemoryAllocation");
  EXPECT(std::string_view(cudaGetErrorString(cudaErrorMemoryAllocation)) == "out of memory");
}

CASE(kernel_fault_is_sticky, anywhere) {
  unsigned* data = on_device(1);
  unsigned value = 0;
  fault<<<1, 1>>>(false);
  OK(cudaDeviceSynchronize());
  fault<<<1, 1>>>(true);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  EXPECT_EQ(cudaGetLastError(), cudaErrorIllegalAddress);
  EXPECT_EQ(cudaMemcpy(&value, data, 4, cudaMemcpyDeviceToHost), cudaErrorIllegalAddress);
  EXPECT_EQ(cudaMalloc(&data, 4), cudaErrorIllegalAddress);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

// With CUDA_DOUBLE_REFUSE, a launch that was sent one way fails on the server.
CASE(late_refusal, scripted) {
  unsigned* state = on_device(1);
  for (unsigned link = 0; link < 100; ++link) chain<<<1, 1>>>(state, link);
  unsigned value = 0;
  EXPECT(cudaDeviceSynchronize() != cudaSuccess);
  EXPECT(cudaMemcpy(&value, state, 4, cudaMemcpyDeviceToHost) != cudaSuccess);
  EXPECT(cudaMemset(state, 0, 4) != cudaSuccess);
  EXPECT(cudaMalloc(&state, 4) != cudaSuccess);
}

CASE(unsupported_function, scripted) {
  for (int i = 0; i < 3; ++i) {
    EXPECT_REFUSAL(cudaDestroyExternalMemory(nullptr), cudaErrorNotSupported);
  }
}
