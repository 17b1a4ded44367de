#include "worker/cuda.hpp"

#include <dlfcn.h>

#include <string>

namespace yoke::remote {

void* find_real(const char* name) {
  constexpr int nvml_library_not_found = 12;
  constexpr int nvml_function_not_found = 13;
  const bool nvml = std::string_view(name).starts_with("nvml");
  std::string file = nvml ? "libnvidia-ml.so.1" : "libcuda.so.1";
  if (std::string_view(name).starts_with("cuda"))
    file = "libcudart.so." + std::to_string(CUDART_VERSION / 1000);

  void* const loaded = dlopen(file.c_str(), RTLD_NOW);
  require(loaded != nullptr, nvml ? nvml_library_not_found : int{cudaErrorInsufficientDriver});
  void* const function = dlsym(loaded, name);
  require(function != nullptr, nvml ? nvml_function_not_found : int{CUDA_ERROR_NOT_SUPPORTED});
  return function;
}

}  // namespace yoke::remote
