// Every function that the table may name.
#pragma once

#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>
#include <cudaProfiler.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>
#ifdef YOKE_HAS_NVML
#define NVML_NO_UNVERSIONED_FUNC_DEFS  // Declares the earlier versions, which programs look up by name.
#include <nvml.h>
#endif

#include "api/operations.hpp"

// What nvcc's host code calls, as in the toolkit's crt/host_runtime.h and crt/device_functions.h, which only
// nvcc can include.
extern "C" {
void** __cudaRegisterFatBinary(void* wrapper);
void __cudaRegisterFatBinaryEnd(void** binary);
void __cudaUnregisterFatBinary(void** binary);
void __cudaRegisterFunction(void** binary, const char* host_function, char* device_function, const char* name,
                            int thread_limit, uint3* thread, uint3* block, dim3* block_size, dim3* grid_size,
                            int* warp_size);
void __cudaRegisterVar(void** binary, char* host_variable, char* device_address, const char* name,
                       int external, size_t size, int constant, int global);
void __cudaRegisterManagedVar(void** binary, void** host_pointer, char* device_address, const char* name,
                              int external, size_t size, int constant, int global);
char __cudaInitModule(void** binary);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream);
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* host_function);
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream);
}

// Earlier versions that the driver exports and programs still look up.
#undef cuGetProcAddress
#undef cuDeviceGetUuid
#undef cuEventElapsedTime
extern "C" {
CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags);
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device);
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end);
CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device);
}
