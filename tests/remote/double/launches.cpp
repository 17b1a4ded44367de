// Modules and launches. Whatever device code is loaded, its kernels are host versions of the test kernels,
// found by name, and a launch runs their threads one after another.
#include <cuda.h>
#include <fcntl.h>
#include <unistd.h>
#include <vector_types.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <tuple>

#include "api/patch.hpp"
#include "gpu.hpp"

struct CUfunc_st {
  struct parameter {
    std::size_t offset, size;
  };

  std::string name;
  std::vector<parameter> parameters;
  /// Copies the arguments, and gives the work of one thread.
  std::function<std::function<void()>(void** arguments)> bind;
  int most_shared_bytes = 48 << 10;
};

/// As in CUDA, each module has functions of its own.
struct CUmod_st {
  std::map<std::string, CUfunc_st> functions;
};

namespace test_double {
namespace {

struct variable {
  void* start;
  std::size_t size;
};

// Never destroyed, since streams may still run while the process exits.
auto& kernels = *new std::map<std::string, CUfunc_st>;
auto& variables = *new std::map<std::string, variable>;
auto& output = *new std::string;
std::mutex output_guard;

template <typename T>
T read_argument(const void* bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  return value;
}

template <typename... Parameters>
bool add_kernel(const char* name, void (*body)(Parameters...)) {
  CUfunc_st& kernel = kernels[name];
  kernel.name = name;
  std::size_t end = 0;
  const auto lay_out = [&](std::size_t size, std::size_t alignment) {
    kernel.parameters.push_back({(end + alignment - 1) / alignment * alignment, size});
    end = kernel.parameters.back().offset + size;
  };
  (lay_out(sizeof(Parameters), alignof(Parameters)), ...);  // NOLINT(bugprone-sizeof-expression)
  kernel.bind = [body](void** next) -> std::function<void()> {
    return [body, values = std::tuple<Parameters...>{read_argument<Parameters>(*next++)...}] {
      std::apply(body, values);
    };
  };
  return true;
}

thread_local uint3 threadIdx, blockIdx, blockDim, gridDim;

unsigned atomicAdd(unsigned* target, unsigned amount) { return std::atomic_ref(*target).fetch_add(amount); }
void pass_time(unsigned milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}
void write_astray() { sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS; }

void printf(const char* format, auto... values) {
  char line[256];
  std::snprintf(line, sizeof line, format, values...);
  const std::scoped_lock lock(output_guard);
  output += line;
}

#define KERNEL(name, ...)                             \
  void name(__VA_ARGS__);                             \
  const bool name##_listed = add_kernel(#name, name); \
  void name(__VA_ARGS__)
#define VARIABLE(space, name, size, ...) \
  unsigned name[size] = {__VA_ARGS__};   \
  const bool name##_listed = variables.emplace(#name, variable{name, sizeof name}).second
#include "../kernels.hpp"

// The worker's own kernel.
KERNEL(yoke_apply_patches, const yoke::remote::patch* patches) {
  const auto& mine = patches[blockIdx.x];
  if (mine.changes(threadIdx.x)) touch(mine.address + threadIdx.x, 1, [&] { apply_byte(mine, threadIdx.x); });
}

void for_each_index(uint3& index, uint3 size, const auto& visit) {
  for (index.z = 0; index.z < size.z; ++index.z) {
    for (index.y = 0; index.y < size.y; ++index.y) {
      for (index.x = 0; index.x < size.x; ++index.x) visit();
    }
  }
}

bool fits(uint3 size, uint3 most) {
  return size.x - 1 < most.x && size.y - 1 < most.y && size.z - 1 < most.z;
}

void log_launch(const std::string& name) {
  static const char* path = std::getenv("CUDA_DOUBLE_LOG");
  static const int file = path != nullptr ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
  if (file >= 0) dprintf(file, "%s\n", name.c_str());
}

}  // namespace

void flush_kernel_output() {
  const std::scoped_lock lock(output_guard);
  if (output.empty()) return;
  std::fputs(output.c_str(), stdout);
  std::fflush(stdout);
  output.clear();
}

extern "C" {

CUresult cuModuleLoadDataEx(CUmodule* module, const void* code, unsigned, CUjit_option*, void**) {
  TRY(ready());
  constexpr unsigned fat_binary = 0xba55ed50;
  if (read_argument<unsigned>(code) != fat_binary &&
      std::strstr(static_cast<const char*>(code), ".entry") == nullptr) {
    return CUDA_ERROR_INVALID_IMAGE;
  }
  return answer(module, new CUmod_st{kernels});
}

CUresult cuModuleLoadData(CUmodule* module, const void* code) {
  return cuModuleLoadDataEx(module, code, 0, nullptr, nullptr);
}

CUresult cuModuleUnload(CUmodule module) {
  delete module;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  TRY(present(module));
  TRY(present(name));
  const auto found = module->functions.find(name);
  return found != module->functions.end() ? answer(function, &found->second) : CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, std::size_t* size, CUmodule, const char* name) {
  TRY(present(name));
  TRY(ready());
  const auto found = variables.find(name);
  if (found == variables.end()) return CUDA_ERROR_NOT_FOUND;
  expose(found->second.start, found->second.size);
  answer(address, as_address(found->second.start));
  answer(size, found->second.size);
  return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset, std::size_t* size) {
  TRY(present(function));
  if (index >= function->parameters.size()) return CUDA_ERROR_INVALID_VALUE;
  answer(size, function->parameters[index].size);
  return answer(offset, function->parameters[index].offset);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  TRY(present(function));
  if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    return answer(value, function->most_shared_bytes);
  }
  return answer(value, which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  TRY(present(function));
  if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_ERROR_NOT_SUPPORTED;
  return answer(&function->most_shared_bytes, value);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction, int threads,
                                                              std::size_t, unsigned) {
  return threads > 0 ? answer(blocks, 2048 / threads) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void**) {
  TRY(present(function));
  TRY(ready());
  const CUfunc_st& kernel = *function;
  const uint3 grid{config->gridDimX, config->gridDimY, config->gridDimZ};
  const uint3 block{config->blockDimX, config->blockDimY, config->blockDimZ};
  if (!fits(grid, {0x7fffffff, 65535, 65535}) || !fits(block, {1024, 1024, 64}) ||
      block.x * block.y * block.z > 1024 || arguments == nullptr ||
      config->sharedMemBytes > static_cast<unsigned>(kernel.most_shared_bytes)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  static std::atomic<int> until_refusal{setting("CUDA_DOUBLE_REFUSE", 0)};
  if (--until_refusal == 0) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  log_launch(kernel.name);
  return enqueue(config->hStream, [grid, block, thread = kernel.bind(arguments)] {
    gridDim = grid;
    blockDim = block;
    for_each_index(blockIdx, grid, [&] { for_each_index(threadIdx, block, thread); });
  });
}

// The yoke command links libyoke, which registers its kernels with whatever runtime it finds, and `yoke
// serve` launches none of them.
void** __cudaRegisterFatBinary(void*) { return nullptr; }
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaRegisterFunction() {}
void __cudaRegisterVar() {}

}  // extern "C"
}  // namespace test_double
