#include "server/gpus.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <string>

namespace yoke::remote {
namespace {

// By name, so that the server builds without the toolkit. Every function here returns 0 for success.
class library {
 public:
  explicit library(const char* name) : handle_(dlopen(name, RTLD_LAZY)) {}
  explicit operator bool() const { return handle_ != nullptr; }

  template <class... Arguments>
  int operator()(const char* name, Arguments... arguments) const {
    void* found = handle_ ? dlsym(handle_, name) : nullptr;
    return found ? reinterpret_cast<int (*)(Arguments...)>(found)(arguments...) : -1;
  }

 private:
  void* handle_;
};

// NVML tells without a context, which itself takes hundreds of megabytes.
void read_use(const library& cuda, const library& nvml, int device, gpu_record& gpu) {
  std::array<char, 32> bus{};
  void* handle = nullptr;
  std::array<unsigned long long, 3> total_free_used{};
  if (cuda("cuDeviceGetPCIBusId", bus.data(), int{bus.size()}, device) == 0 &&
      nvml("nvmlDeviceGetHandleByPciBusId_v2", bus.data(), &handle) == 0 &&
      nvml("nvmlDeviceGetMemoryInfo", handle, total_free_used.data()) == 0) {
    gpu.free_memory = total_free_used[1];
    std::array<unsigned, 2> kernels_and_memory{};
    nvml("nvmlDeviceGetUtilizationRates", handle, kernels_and_memory.data());
    gpu.busy_percent = kernels_and_memory[0];
  } else if (cuda("cuDevicePrimaryCtxRetain", &handle, device) == 0 && cuda("cuCtxSetCurrent", handle) == 0) {
    std::size_t total = 0;
    cuda("cuMemGetInfo_v2", &gpu.free_memory, &total);
  }
  gpu.free_memory = std::min(gpu.free_memory, gpu.memory);
}

}  // namespace

gpu_survey survey_gpus() {
  gpu_survey all;
  const auto failed = [&](const std::string& why) {
    why.copy(all.problem.data(), all.problem.size());
    return all;
  };
  static const library cuda("libcuda.so.1");
  if (!cuda) return failed("it has no NVIDIA driver (libcuda.so.1)");
  if (const int code = cuda("cuInit", 0U); code != 0) {
    const char* words = nullptr;
    cuda("cuGetErrorString", code, &words);
    return failed("CUDA does not start there: " + (words ? words : "error " + std::to_string(code)));
  }
  static const library nvml("libnvidia-ml.so.1");
  [[maybe_unused]] static const int started = nvml("nvmlInit_v2");
  int count = 0;
  cuda("cuDeviceGetCount", &count);
  for (int index = 0; index < count && all.count < most_gpus; ++index) {
    gpu_record& gpu = all.records[all.count++];
    int device = index;
    cuda("cuDeviceGet", &device, index);
    cuda("cuDeviceGetName", gpu.name.data(), static_cast<int>(gpu.name.size()), device);
    cuda("cuDeviceTotalMem_v2", &gpu.memory, device);
    read_use(cuda, nvml, device, gpu);
  }
  return count > 0 ? all : failed("CUDA sees no GPU there");
}

}  // namespace yoke::remote
