// Loops of `number` turns. A script runs each twice, and counts the round trips that the extra turns add.
#pragma once

#include "support.cuh"

CASE(repeat_questions, scripted) {
  unsigned* data = on_device(1);
  for (int turn = 0; turn < number; ++turn) {
    int value = 0;
    cudaDeviceProp device{};
    cudaPointerAttributes pointer{};
    cudaFuncAttributes function{};
    OK(cudaGetLastError());
    OK(cudaGetDeviceCount(&value));
    OK(cudaGetDevice(&value));
    OK(cudaSetDevice(value));
    OK(cudaGetDeviceProperties(&device, value));
    EXPECT_EQ(attribute(cudaDevAttrWarpSize), device.warpSize);
    OK(cudaPointerGetAttributes(&pointer, data));
    OK(cudaFuncGetAttributes(&function, add));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, add, 128, 0));
  }
}

CASE(repeat_handles, scripted) {
  for (int turn = 0; turn < number; ++turn) {
    cudaStream_t stream = new_stream();
    cudaEvent_t event = recorded(stream);
    OK(cudaStreamWaitEvent(nullptr, event));
    OK(cudaEventDestroy(event));
    OK(cudaStreamDestroy(stream));
  }
  OK(cudaDeviceSynchronize());
}

CASE(repeat_launches, scripted) {
  unsigned* state = on_device(1);
  for (int turn = 0; turn < number; ++turn) {
    chain<<<1, 1>>>(state, turn);
    OK(cudaGetLastError());
  }
  EXPECT_EQ(value_at(state), chain_of(number));
}

CASE(repeat_allocate_upload_launch_free, scripted) {
  unsigned* total = on_device(1);
  for (int turn = 0; turn < number; ++turn) {
    unsigned* data = nullptr;
    OK(cudaMalloc(&data, 4096));
    OK(cudaMemset(data, 0, 4096));
    OK(cudaMemcpy(data, &turn, 4, cudaMemcpyHostToDevice));
    copy<<<1, 1>>>(total, data, 1);
    OK(cudaFree(data));
  }
  EXPECT_EQ(value_at(total), number - 1);
}

CASE(repeat_idle_waits, scripted) {
  cudaStream_t stream = new_stream();
  cudaEvent_t event = recorded(stream);
  for (int turn = 0; turn < number; ++turn) {
    OK(cudaDeviceSynchronize());
    OK(cudaStreamSynchronize(stream));
    OK(cudaStreamQuery(stream));
    OK(cudaEventSynchronize(event));
    OK(cudaEventQuery(event));
  }
}

CASE(repeat_launch_and_read, scripted) {
  unsigned* data = on_device(1);
  for (int turn = 0; turn < number; ++turn) {
    add<<<1, 1>>>(data, 1, 1);
    EXPECT_EQ(value_at(data), turn + 1);
  }
}

CASE(repeat_pinned_pipeline, scripted) {
  unsigned* data = on_device(1000);
  unsigned* buffer = pinned(1000);
  cudaStream_t stream = new_stream();
  for (int turn = 0; turn < number; ++turn) {
    OK(cudaMemcpyAsync(data, buffer, 4000, cudaMemcpyHostToDevice, stream));
    add<<<1, 32, 0, stream>>>(data, 1000, 1);
    OK(cudaMemcpyAsync(buffer, data, 4000, cudaMemcpyDeviceToHost, stream));
    OK(cudaStreamSynchronize(stream));
    EXPECT_EQ(buffer[999], turn + 1);
  }
}
