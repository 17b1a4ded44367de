#include "cuda/driver.hpp"

#include <dlfcn.h>

#include <array>

#include "gpu.hpp"

namespace yoke::detail {
namespace {

/// The driver's functions, from the library that the runtime has loaded, so that Yoke runs where there is
/// none.
struct driver_api {
  template <class F>
  F* find(const char* name) const {
    return library == nullptr ? nullptr : reinterpret_cast<F*>(dlsym(library, name));
  }

  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  decltype(cuDeviceGet)* get_device = find<decltype(cuDeviceGet)>("cuDeviceGet");
  decltype(cuDevicePrimaryCtxGetState)* get_state =
      find<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState");
  decltype(cuDevicePrimaryCtxRetain)* retain =
      find<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  decltype(cuCtxGetId)* get_id = find<decltype(cuCtxGetId)>("cuCtxGetId");
  decltype(cuCtxGetCurrent)* get_current = find<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(cuCtxPushCurrent)* push = find<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent_v2");
  decltype(cuCtxPopCurrent)* pop = find<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent_v2");
  decltype(cuPointerGetAttributes)* describe =
      find<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes");
};

/// Only after the runtime has found a GPU.
const driver_api& driver() {
  static const driver_api loaded;
  return loaded;
}

void check_driver(CUresult result) {
  // The runtime's codes have the driver's numbers.
  if (result != CUDA_SUCCESS) throw cuda_failure(static_cast<cudaError_t>(result));
}

}  // namespace

void check_cuda(int status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // The program's next check should not see Yoke's error.
  throw cuda_failure(static_cast<cudaError_t>(status));
}

bool is_pinned(const void* memory, std::size_t bytes) {
  constexpr std::size_t worth_asking = std::size_t{64} << 10;
  const auto at = reinterpret_cast<CUdeviceptr>(memory);
  unsigned type = 0;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, names.size()> values{&type, &start, &size};
  return bytes >= worth_asking && driver().describe != nullptr &&
         driver().describe(names.size(), names.data(), values.data(), at) == CUDA_SUCCESS &&
         type == CU_MEMORYTYPE_HOST && start <= at && at + bytes <= start + size;
}

primary_context::primary_context(int index) : index_(index) {
  if (driver().get_id == nullptr) throw cuda_failure(cudaErrorInsufficientDriver);
  CUdevice device = 0;
  check_driver(driver().get_device(&device, index));
  check_driver(driver().retain(&context_, device));
  check_driver(driver().get_id(context_, &identity_));
}

bool primary_context::is_active(int index) {
  const driver_api now;
  CUdevice device = 0;
  unsigned flags = 0;
  int active = 0;
  return now.get_state != nullptr && now.get_device(&device, index) == CUDA_SUCCESS &&
         now.get_state(device, &flags, &active) == CUDA_SUCCESS && active != 0;
}

primary_context::scope::scope(const primary_context& context) {
  CUcontext current = nullptr;
  driver().get_current(&current);
  // A thread with no context gets that of its current device, as from any call of the runtime. cuFFT counts
  // on that.
  if (int device = 0; current == nullptr && cudaGetDevice(&device) == cudaSuccess &&
                      device == context.index_ && cudaSetDevice(device) == cudaSuccess) {
    current = context.context_;
  }
  pushed_ = current != context.context_ && driver().push(context.context_) == CUDA_SUCCESS;
  auto identity = context.identity_;
  // A context that has faulted may refuse to answer; the next call then reports the fault.
  const CUresult asked = driver().get_id(context.context_, &identity);
  intact_ = asked != CUDA_ERROR_CONTEXT_IS_DESTROYED && identity == context.identity_;
}

primary_context::scope::~scope() {
  CUcontext popped = nullptr;
  if (pushed_) driver().pop(&popped);
}

}  // namespace yoke::detail
