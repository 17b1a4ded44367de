// Several devices, and what the program learns of each.
#pragma once

#include "support.cuh"

CASE(device_properties, on_gpu) {
  cudaDeviceProp facts{};
  OK(cudaGetDeviceProperties(&facts, 0));
  EXPECT_EQ(facts.multiProcessorCount, attribute(cudaDevAttrMultiProcessorCount));
  EXPECT_EQ(facts.l2CacheSize, attribute(cudaDevAttrL2CacheSize));
  int driver = 0;
  int runtime = 0;
  OK(cudaDriverGetVersion(&driver));
  OK(cudaRuntimeGetVersion(&runtime));
  std::printf("%s, %d.%d, %zu bytes, driver %d, runtime %d\n", facts.name, facts.major, facts.minor,
              facts.totalGlobalMem, driver, runtime);
}

CASE(name_devices, scripted) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) std::printf("%s;", cudaGetErrorName(status));
  for (int device = 0; device < count; ++device) {
    cudaDeviceProp facts{};
    OK(cudaGetDeviceProperties(&facts, device));
    std::printf("%s;", facts.name);
    OK(cudaSetDevice(device));
    EXPECT_EQ(value_at(on_device(1)), 0);
  }
}

// Devices 0 and 1 may be on one server or on two.
CASE(copies_between_devices, scripted) {
  constexpr std::size_t n = mebibyte + 3;
  unsigned* data[2] = {};
  cudaStream_t streams[2] = {};
  for (int device = 0; device < 2; ++device) {
    OK(cudaSetDevice(device));
    data[device] = on_device(n);
    streams[device] = new_stream();
    cudaPointerAttributes facts{};
    OK(cudaPointerGetAttributes(&facts, data[device]));
    EXPECT_EQ(facts.device, device);
  }
  EXPECT(data[0] + n <= data[1] || data[1] + n <= data[0]);
  std::thread([] {
    int device = -1;
    OK(cudaGetDevice(&device));
    EXPECT_EQ(device, 0);
  }).join();

  delay<<<1, 1>>>(head_start);
  fill<<<2, 32>>>(data[1], n, 1);
  OK(cudaMemcpyPeer(data[0], 0, data[1], 1, n * 4));
  OK(cudaSetDevice(0));
  add<<<2, 32>>>(data[0], n, 1);
  OK(cudaMemcpy(data[1], data[0], n * 4, cudaMemcpyDefault));
  OK(cudaDeviceSynchronize());
  EXPECT(device_counts_from(data[1], n, 2));

  delay<<<1, 1, 0, streams[0]>>>(head_start);
  add<<<2, 32, 0, streams[0]>>>(data[0], n, 10);
  cudaEvent_t added = recorded(streams[0]);
  OK(cudaSetDevice(1));
  OK(cudaStreamWaitEvent(streams[1], added));
  OK(cudaMemcpyPeerAsync(data[1], 1, data[0], 0, n * 4, streams[1]));
  add<<<2, 32, 0, streams[1]>>>(data[1], n, 100);
  OK(cudaStreamSynchronize(streams[1]));
  EXPECT(device_counts_from(data[1], n, 112));

  unsigned* relay = pinned(n, cudaHostAllocPortable);
  OK(cudaMemcpyAsync(relay, data[1], n * 4, cudaMemcpyDeviceToHost, streams[1]));
  cudaEvent_t landed = recorded(streams[1]);
  OK(cudaSetDevice(0));
  OK(cudaStreamWaitEvent(streams[0], landed));
  OK(cudaMemcpyAsync(data[0], relay, n * 4, cudaMemcpyHostToDevice, streams[0]));
  OK(cudaStreamSynchronize(streams[0]));
  EXPECT(device_counts_from(data[0], n, 112));
  for (unsigned* block : data) OK(cudaFree(block));
}

// The server allows each client `number` MiB.
CASE(memory_limit, scripted) {
  const std::size_t limit = number * mebibyte;
  std::size_t free = 0;
  std::size_t total = 0;
  OK(cudaMemGetInfo(&free, &total));
  EXPECT(free <= limit);
  void* large = nullptr;
  EXPECT_EQ(cudaMalloc(&large, limit + 1), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaMallocAsync(&large, limit + 1, nullptr), cudaErrorMemoryAllocation);

  std::vector<void*> blocks;
  for (void* block = nullptr;
       blocks.size() <= limit / mebibyte && cudaMalloc(&block, mebibyte) == cudaSuccess;) {
    blocks.push_back(block);
  }
  EXPECT(blocks.size() * mebibyte <= limit && blocks.size() * mebibyte >= limit * 3 / 4);
  for (void* block : blocks) OK(cudaFree(block));
  // What the client keeps in reserve is not held against it.
  OK(cudaMalloc(&large, limit * 3 / 4));
  OK(cudaMemset(large, 1, limit * 3 / 4));
  OK(cudaDeviceSynchronize());
}
