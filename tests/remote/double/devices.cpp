// Devices and contexts, as the driver, the runtime and NVML describe them.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "../nvml.hpp"
#include "gpu.hpp"

namespace test_double {
namespace {

CUctx_st primary[most_devices] = {{0}, {1}};
std::atomic<unsigned> primary_flags[most_devices];
std::atomic<int> primary_users[most_devices];
thread_local CUcontext current = nullptr;
thread_local std::vector<CUcontext> beneath;

CUresult exists(CUdevice device) {
  return device >= 0 && device < device_count() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

/// The card that CUDA_VISIBLE_DEVICES leaves, if it names just one.
int only_card() {
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  return list != nullptr && std::strlen(list) == 1 ? *list - '0' : -1;
}

char letter() {
  const char* name = std::getenv("CUDA_DOUBLE_NAME");
  return name != nullptr ? name[0] : 'a';
}

int attribute(CUdevice_attribute which, CUdevice device) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
      return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
      return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
      return 0x7fffffff;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
      return 65535;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
      return 48 << 10;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT:
      return 32;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
      return 512;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return 9;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return 4;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
      return device + 1;
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
      return 1;
    default:
      return 0;
  }
}

/// NVML lists them all, whatever CUDA_VISIBLE_DEVICES says.
int card_count() { return setting("CUDA_DOUBLE_DEVICES", 1) == 2 ? 2 : 1; }

int index_of(nvmlDevice_t device) { return reinterpret_cast<CUcontext>(device)->device; }

}  // namespace

int setting(const char* variable, int otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::atoi(text) : otherwise;
}

int device_count() {
  static const int count = only_card() < 0 ? card_count() : 1;
  return count;
}

int card_of(int device) { return only_card() == 1 ? 1 : device; }

CUresult ready() { return current == nullptr ? CUDA_ERROR_INVALID_CONTEXT : sticky_error.load(); }

int current_device() { return current->device; }

extern "C" {

CUresult cuInit(unsigned flags) { return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }
CUresult cuDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }
CUresult cuDeviceGetCount(int* count) { return answer(count, device_count()); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  TRY(exists(ordinal));
  return answer(device, ordinal);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  TRY(exists(device));
  if (which < 1 || which >= CU_DEVICE_ATTRIBUTE_MAX) return CUDA_ERROR_INVALID_VALUE;
  return answer(value, attribute(which, device));
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  TRY(exists(device));
  std::snprintf(name, size, "Double %c%d", letter(), card_of(device));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  TRY(exists(device));
  std::memset(uuid->bytes, 0x11, sizeof uuid->bytes);
  uuid->bytes[0] = letter();
  uuid->bytes[1] = static_cast<char>(card_of(device));
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(std::size_t* total, CUdevice device) {
  TRY(exists(device));
  return answer(total, device_memory);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  TRY(exists(device));
  ++primary_users[device];
  return answer(context, &primary[device]);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  TRY(exists(device));
  --primary_users[device];
  return CUDA_SUCCESS;
}

// Memory from cuMemCreate outlives a reset on a real GPU too.
CUresult cuDevicePrimaryCtxReset(CUdevice device) { return exists(device); }

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  TRY(exists(device));
  primary_flags[device] = flags;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  TRY(exists(device));
  TRY(answer(flags, primary_flags[device].load()));
  return answer(active, primary_users[device] > 0);
}

CUresult cuCtxSetCurrent(CUcontext context) { return answer(&current, context); }
CUresult cuCtxGetCurrent(CUcontext* context) { return answer(context, current); }

CUresult cuCtxPushCurrent(CUcontext context) {
  beneath.push_back(current);
  return cuCtxSetCurrent(context);
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  answer(context, current);
  current = beneath.empty() ? nullptr : beneath.back();
  if (!beneath.empty()) beneath.pop_back();
  return CUDA_SUCCESS;
}

// A device's contexts share its legacy stream, and are never deleted.
CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams*, unsigned, CUdevice device) {
  TRY(exists(device));
  cuCtxPushCurrent(new CUctx_st{device});
  return answer(context, current);
}

CUresult cuCtxDestroy(CUcontext context) {
  return context == current ? cuCtxPopCurrent(nullptr) : CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  TRY(ready());
  return answer(device, current_device());
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  if (context == nullptr) TRY(ready());
  return answer(id, (context != nullptr ? context : current)->device + 1);
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  TRY(answer(least, 0));
  return answer(greatest, -5);
}

CUresult cuGetErrorName(CUresult error, const char** name) {
#define NAME(code) \
  if (error == code) return answer(name, #code)
  NAME(CUDA_SUCCESS);
  NAME(CUDA_ERROR_INVALID_VALUE);
  NAME(CUDA_ERROR_OUT_OF_MEMORY);
  NAME(CUDA_ERROR_ILLEGAL_ADDRESS);
  NAME(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  NAME(CUDA_ERROR_NOT_SUPPORTED);
  return answer(name, "CUDA_ERROR_UNKNOWN");
}

CUresult cuGetErrorString(CUresult error, const char** text) { return cuGetErrorName(error, text); }

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "out of memory" : "an error of the test double";
}

cudaError_t cudaGetDeviceCount(int* count) { return static_cast<cudaError_t>(cuDeviceGetCount(count)); }
cudaError_t cudaRuntimeGetVersion(int* version) {
  return static_cast<cudaError_t>(cuDriverGetVersion(version));
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* out, int device) {
  if (out == nullptr) return cudaErrorInvalidValue;
  if (exists(device) != CUDA_SUCCESS) return cudaErrorInvalidDevice;
  const auto get = [&](CUdevice_attribute which) { return attribute(which, device); };
  *out = {};
  cuDeviceGetName(out->name, sizeof out->name, device);
  cuDeviceGetUuid(&out->uuid, device);
  out->totalGlobalMem = device_memory;
  out->major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  out->warpSize = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  out->maxThreadsPerBlock = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  out->multiProcessorCount = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  out->sharedMemPerBlock = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  out->textureAlignment = get(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
  out->canMapHostMemory = out->unifiedAddressing = out->managedMemory = 1;
  out->concurrentManagedAccess = out->pageableMemoryAccess = out->hostNativeAtomicSupported = 1;
  return cudaSuccess;
}

int nvmlInit_v2() { return 0; }
int nvmlInitWithFlags(unsigned) { return 0; }
int nvmlShutdown() { return 0; }
const char* nvmlErrorString(int) { return "an error of the test double"; }
int nvmlDeviceGetCount_v2(unsigned* count) { return answer(count, card_count()); }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  if (index >= static_cast<unsigned>(card_count())) return nvml_invalid_argument;
  return answer(device, reinterpret_cast<nvmlDevice_t>(&primary[index]));
}

int nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  if (uuid == nullptr || device == nullptr) return nvml_invalid_argument;
  char text[nvml_text_size];
  for (unsigned index = 0; nvmlDeviceGetHandleByIndex_v2(index, device) == 0; ++index) {
    nvmlDeviceGetUUID(*device, text, sizeof text);
    if (std::strcmp(text, uuid) == 0) return 0;
  }
  return nvml_not_found;
}

int nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned size) {
  if (device == nullptr || name == nullptr) return nvml_invalid_argument;
  std::snprintf(name, size, "Double %c%d", letter(), index_of(device));
  return 0;
}

int nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned size) {
  if (device == nullptr || uuid == nullptr) return nvml_invalid_argument;
  std::snprintf(uuid, size, "GPU-%02x%02x1111-1111-1111-1111-111111111111", letter(), index_of(device));
  return 0;
}

int nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvml_memory* memory) {
  if (device == nullptr) return nvml_invalid_argument;
  const std::size_t free = free_memory(index_of(device));
  return answer(memory, nvml_memory{device_memory, free, device_memory - free});
}

int nvmlDeviceGetPowerUsage(nvmlDevice_t /*device*/, unsigned* milliwatts) {
  return answer(milliwatts, 75'000);
}

int nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t /*device*/, unsigned long long* millijoules) {
  static std::atomic<unsigned long long> used{0};
  return answer(millijoules, used += 7'500);
}

}  // extern "C"
}  // namespace test_double
