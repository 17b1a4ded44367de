// The part of NVML that the tests use. Not every toolkit has nvml.h.
#pragma once

constexpr int nvml_invalid_argument = 2;
constexpr int nvml_not_found = 6;
constexpr unsigned nvml_text_size = 96;

struct nvml_memory {
  unsigned long long total, free, used;
};

// NOLINTBEGIN(readability-identifier-naming)
using nvmlDevice_t = struct nvmlDevice_st*;

extern "C" {
int nvmlInit_v2();
int nvmlShutdown();
int nvmlDeviceGetCount_v2(unsigned* count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device);
int nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device);
int nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned size);
int nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned size);
int nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvml_memory* memory);
int nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* milliwatts);
int nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long* millijoules);
}
// NOLINTEND(readability-identifier-naming)
