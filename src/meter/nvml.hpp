// The part of NVML that the meter calls, declared here so that Yoke builds without nvml.h.
#pragma once

#include <dlfcn.h>

#include <string>

#include "yoke/error.hpp"

namespace yoke::detail::nvml {

using status = int;
inline constexpr status success = 0;
inline constexpr status insufficient_size = 7;

struct opaque_device;
using device = opaque_device*;

inline constexpr unsigned text_size = 96;  ///< Enough for a name or a UUID.

/// nvmlProcessInfo_t
struct process {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

/// nvmlFieldValue_t
struct field {
  static constexpr unsigned power_instant = 186;
  static constexpr int of_unsigned = 1;

  unsigned id;
  unsigned scope;
  long long timestamp;
  long long latency;
  int type;
  status result;
  alignas(8) unsigned value;  ///< The member of a union of 8 bytes that goes with `of_unsigned`.
};

/// Functions that the library lacks are null. It stays loaded.
struct api {
  explicit api(const char* file) : library(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {}

  template <class F>
  F* find(const char* symbol) const {
    return library == nullptr ? nullptr : reinterpret_cast<F*>(dlsym(library, symbol));
  }
  template <class... Arguments>
  using call = status (*)(Arguments...);

  void* library;
  const char* (*describe)(status) = find<const char*(status)>("nvmlErrorString");
  call<> init = find<status()>("nvmlInit_v2");
  call<unsigned*> count = find<status(unsigned*)>("nvmlDeviceGetCount_v2");
  call<unsigned, device*> by_index = find<status(unsigned, device*)>("nvmlDeviceGetHandleByIndex_v2");
  call<const char*, device*> by_uuid = find<status(const char*, device*)>("nvmlDeviceGetHandleByUUID");
  call<device, device*> parent =
      find<status(device, device*)>("nvmlDeviceGetDeviceHandleFromMigDeviceHandle");
  call<device, char*, unsigned> name = find<status(device, char*, unsigned)>("nvmlDeviceGetName");
  call<device, char*, unsigned> uuid = find<status(device, char*, unsigned)>("nvmlDeviceGetUUID");
  call<device, unsigned long long*> millijoules =
      find<status(device, unsigned long long*)>("nvmlDeviceGetTotalEnergyConsumption");
  call<device, unsigned*> milliwatts = find<status(device, unsigned*)>("nvmlDeviceGetPowerUsage");
  call<device, int, field*> fields = find<status(device, int, field*)>("nvmlDeviceGetFieldValues");
  call<device, unsigned*, process*> processes =
      find<status(device, unsigned*, process*)>("nvmlDeviceGetComputeRunningProcesses_v3");

  /// Throws unless the function exists and succeeds.
  template <class F, class... Arguments>
  void checked(F* function, Arguments... arguments) const {
    if (function == nullptr || describe == nullptr)
      throw error("this NVML is too old; update NVIDIA's driver");
    if (const status result = function(arguments...); result != success) {
      throw error(std::string("NVML says \"") + describe(result) +
                  "\"; see whether nvidia-smi shows its power");
    }
  }
};

}  // namespace yoke::detail::nvml
