// A test double of the CUDA driver, of a little of the runtime and of NVML. Device memory is host memory, and
// each stream is a queue with a thread of its own. It is set by the environment:
//
//   CUDA_DOUBLE_DEVICES  how many GPUs there are: 1 or 2
//   CUDA_DOUBLE_NAME     a letter that goes into their names and UUIDs
//   CUDA_DOUBLE_LEDGER   a file through which processes share the GPUs' memory, and see each other's use of
//   it CUDA_DOUBLE_LOG      a file that gets a line with the kernel's name for each launch that is accepted
//   CUDA_DOUBLE_REFUSE   which launch of the process, counting from 1, fails for want of resources
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstddef>
#include <functional>
#include <vector>

struct CUctx_st {
  int device;
};

struct CUgraph_st {
  std::vector<std::function<void()>> steps;
};

/// Returns the error of a call that fails.
#define TRY(call) \
  if (const CUresult status = (call); status != CUDA_SUCCESS) return status

namespace test_double {

constexpr int most_devices = 2;
constexpr std::size_t granule = std::size_t{2} << 20;
constexpr std::size_t device_memory = 256 * granule;

/// Once a kernel has faulted, every call fails with this.
inline std::atomic<CUresult> sticky_error{CUDA_SUCCESS};

int setting(const char* variable, int otherwise);
int device_count();
int card_of(int device);

/// Whether this thread may work: it has a context, and no kernel has faulted.
CUresult ready();
int current_device();

std::size_t free_memory(int device);
/// Whether all of the range is device memory that may be used, or pinned.
bool reachable(CUdeviceptr address, std::size_t size);
/// Runs `work` while nothing can be unmapped, if the range is still reachable. If not, the GPU faults.
void touch(CUdeviceptr address, std::size_t size, const std::function<void()>& work);
bool pinned(const void* address);
/// Makes a kernel's variable reachable.
void expose(void* address, std::size_t size);

/// Runs `step` in the stream's order, or adds it to the graph that the stream is capturing.
CUresult enqueue(CUstream stream, std::function<void()> step);
/// Writes what kernels have printed to stdout.
void flush_kernel_output();

CUresult present(const auto*... handles) {
  return ((handles != nullptr) && ...) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

template <typename T>
CUresult answer(T* out, auto value) {
  if (out == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *out = static_cast<T>(value);
  return CUDA_SUCCESS;
}

inline char* as_pointer(CUdeviceptr address) { return reinterpret_cast<char*>(address); }
inline CUdeviceptr as_address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace test_double
