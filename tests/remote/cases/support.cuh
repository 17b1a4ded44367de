// Shorthands for the cases of the runtime API. Most cases leave their memory for the process's end to free.
#pragma once

#include <cuda_runtime.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <thread>

#include "../check.hpp"
#include "../kernels.hpp"

/// Milliseconds for the kernel `delay`: work that skips its turn then runs first. No check needs it to be
/// long.
constexpr unsigned head_start = 30;

/// Zeroed device memory.
template <typename T = unsigned>
T* on_device(std::size_t n) {
  T* data = nullptr;
  OK(cudaMalloc(&data, n * sizeof(T)));
  OK(cudaMemset(data, 0, n * sizeof(T)));
  OK(cudaDeviceSynchronize());
  return data;
}

/// Zeroed pinned memory.
template <typename T = unsigned>
T* pinned(std::size_t n, unsigned flags = cudaHostAllocDefault) {
  T* data = nullptr;
  OK(cudaHostAlloc(&data, n * sizeof(T), flags));
  std::memset(data, 0, n * sizeof(T));
  return data;
}

template <typename T = unsigned>
T* managed(std::size_t n) {
  T* data = nullptr;
  OK(cudaMallocManaged(&data, n * sizeof(T)));
  return data;
}

template <typename T>
std::vector<T> download(const T* data, std::size_t n) {
  std::vector<T> result(n);
  OK(cudaMemcpy(result.data(), data, n * sizeof(T), cudaMemcpyDeviceToHost));
  return result;
}

template <typename T>
T value_at(const T* data) {
  return download(data, 1)[0];
}

inline bool device_counts_from(const unsigned* data, std::size_t n, unsigned first) {
  return counts_from(download(data, n).data(), n, first);
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline cudaEvent_t recorded(cudaStream_t stream, unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  OK(cudaEventCreateWithFlags(&event, flags));
  OK(cudaEventRecord(event, stream));
  return event;
}

/// Calls `function`, which must outlive the call, in the stream's order.
template <typename Function>
void on_host(cudaStream_t stream, Function& function) {
  OK(cudaLaunchHostFunc(stream, [](void* target) { (*static_cast<Function*>(target))(); }, &function));
}

inline void wait_until(const auto& condition) {
  while (!condition()) usleep(500);
}

/// Holds a stream back until it is opened. Loading a kernel may wait for all streams, so a case launches its
/// kernels once before it shuts a gate.
struct gate {
  std::atomic<bool> open{false};

  explicit gate(cudaStream_t stream) { on_host(stream, *this); }
  void operator()() const {
    wait_until([&] { return open.load(); });
  }
};

/// What links 0 to n - 1 of the kernel `chain` make of zero.
inline unsigned chain_of(unsigned n) {
  unsigned state = 0;
  for (unsigned link = 0; link < n; ++link) state = chained(state, link);
  return state;
}

/// Captures what `work` puts into the stream.
inline cudaGraphExec_t captured(cudaStream_t stream, const auto& work) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph, 0));
  OK(cudaGraphDestroy(graph));
  return executable;
}

inline int attribute(cudaDeviceAttr which) {
  int value = -1;
  OK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}
