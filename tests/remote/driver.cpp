// The cases of the driver API and NVML. The test kernels are in kernels.fatbin, beside this program.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <string>

#include "check.hpp"
#include "nvml.hpp"

namespace {

constexpr std::size_t n = 1000;

constexpr const char* ptx = R"(.version 7.0
.target sm_70
.address_size 64
.visible .entry store(.param .u32 value, .param .u64 out) {
  .reg .b32 %value;
  .reg .b64 %out;
  ld.param.u32 %value, [value];
  ld.param.u64 %out, [out];
  st.u32 [%out], %value;
  ret;
})";

CUcontext start() {
  CUdevice device = 0;
  CUcontext context = nullptr;
  OK(cuInit(0));
  OK(cuDeviceGet(&device, 0));
  OK(cuDevicePrimaryCtxRetain(&context, device));
  OK(cuCtxSetCurrent(context));
  return context;
}

std::string own_folder() {
  char path[4096] = {};
  EXPECT(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
  return {path, std::strrchr(path, '/')};
}

bytes kernels_image() {
  std::FILE* file = std::fopen((own_folder() + "/kernels.fatbin").c_str(), "rb");
  check::require(EXPECT(file != nullptr));
  bytes image(4 * mebibyte);
  image.resize(std::fread(image.data(), 1, image.size(), file));
  std::fclose(file);
  return image;
}

CUfunction function_of(CUmodule module, const char* name) {
  CUfunction function = nullptr;
  OK(cuModuleGetFunction(&function, module, name));
  return function;
}

void launch(CUfunction function, unsigned threads, auto... values) {
  void* arguments[] = {&values...};
  CUlaunchConfig config{};
  config.gridDimX = config.gridDimY = config.gridDimZ = config.blockDimY = config.blockDimZ = 1;
  config.blockDimX = threads;
  OK(cuLaunchKernelEx(&config, function, arguments, nullptr));
}

words download(CUdeviceptr data, std::size_t count) {
  words result(count);
  OK(cuMemcpyDtoHAsync(result.data(), data, count * 4, nullptr));
  OK(cuStreamSynchronize(nullptr));
  return result;
}

CUdeviceptr allocate(std::size_t size) {
  CUdeviceptr data = 0;
  OK(cuMemAlloc(&data, size));
  return data;
}

}  // namespace

// Programs open NVML when they run, as no toolkit library stands for it when they are linked.
#define NVML(name) reinterpret_cast<decltype(&name)>(dlsym(dlopen("libnvidia-ml.so.1", RTLD_NOW), #name))

CASE(driver_needs_init_and_a_context, anywhere) {
  int count = 0;
  CUdeviceptr data = 0;
  EXPECT_EQ(cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
  OK(cuInit(0));
  OK(cuDeviceGetCount(&count));
  EXPECT(count > 0);
  EXPECT_EQ(cuMemAlloc(&data, 16), CUDA_ERROR_INVALID_CONTEXT);
  const char* name = nullptr;
  OK(cuGetErrorName(CUDA_ERROR_OUT_OF_MEMORY, &name));
  EXPECT(std::string_view(name) == "CUDA_ERROR_OUT_OF_MEMORY");
}

CASE(driver_context_stack, anywhere) {
  CUcontext primary = start();
  CUcontext made = nullptr;
  CUcontext current = nullptr;
  OK(cuCtxCreate(&made, nullptr, 0, 0));
  OK(cuCtxGetCurrent(&current));
  EXPECT(current == made && made != primary);
  const CUdeviceptr data = allocate(4 * n);
  OK(cuMemsetD32(data, 7, n));
  OK(cuMemsetD16(data, 0, 2));
  const words result = download(data, n);
  EXPECT(result[0] == 0 && result[n - 1] == 7);
  OK(cuCtxPopCurrent(&current));
  OK(cuCtxGetCurrent(&current));
  EXPECT(current == primary);
  OK(cuCtxDestroy(made));
}

CASE(driver_modules, anywhere) {
  start();
  CUmodule modules[2] = {};
  // Only the client can find a file by this name.
  OK(chdir(own_folder().c_str()));
  OK(cuModuleLoad(&modules[0], "kernels.fatbin"));
  OK(cuModuleLoadData(&modules[1], kernels_image().data()));
  CUdeviceptr data = allocate(4 * n);
  words host(n);
  count_from(host.data(), n, 1);
  OK(cuMemcpyHtoD(data, host.data(), 4 * n));
  launch(function_of(modules[0], "add"), 32, data, n, 10U);

  // Arguments may also come packed in one buffer.
  struct {
    CUdeviceptr data;
    std::size_t n;
    unsigned amount;
  } packed{data, n, 100};
  std::size_t size = 20;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  OK(cuLaunchKernel(function_of(modules[1], "add"), 2, 1, 1, 32, 1, 1, 0, nullptr, nullptr, extra));
  OK(cuMemcpyDtoH(host.data(), data, 4 * n));
  EXPECT(counts_from(host.data(), n, 111));
  OK(cuMemFree(data));

  OK(cuModuleGetGlobal(&data, &size, modules[0], "tally"));
  EXPECT(size == 16 && download(data, 4) == words{1, 2, 3, 4});
  CUfunction missing = nullptr;
  EXPECT_EQ(cuModuleGetFunction(&missing, modules[0], "missing"), CUDA_ERROR_NOT_FOUND);
  for (CUmodule module : modules) OK(cuModuleUnload(module));
  EXPECT_EQ(cuModuleLoad(&modules[0], "missing.fatbin"), CUDA_ERROR_FILE_NOT_FOUND);
}

CASE(driver_libraries, anywhere) {
  start();
  const bytes image = kernels_image();
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  CUfunction fill = nullptr;
  OK(cuLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cuLibraryGetKernel(&kernel, library, "fill"));
  OK(cuKernelGetFunction(&fill, kernel));
  std::size_t offset = 0;
  std::size_t size = 0;
  OK(cuKernelGetParamInfo(kernel, 2, &offset, &size));
  EXPECT(offset == 16 && size == 4);
  const CUdeviceptr data = allocate(8 * n);
  launch(fill, 32, data, n, 0U);
  launch(reinterpret_cast<CUfunction>(kernel), 32, data + 4 * n, n, unsigned{n});
  EXPECT(counts_from(download(data, 2 * n).data(), 2 * n, 0));

  CUdeviceptr weights = 0;
  OK(cuLibraryGetGlobal(&weights, &size, library, "weights"));
  EXPECT(size == 16 && download(weights, 4) == words{10, 20, 30, 40});
  OK(cuLibraryUnload(library));
}

// This uses only what the double has, so it also runs on the double without Yoke.
CASE(driver_virtual_memory, anywhere) {
  start();
  CUmodule module = nullptr;
  OK(cuModuleLoadData(&module, kernels_image().data()));
  CUfunction fill = function_of(module, "fill");
  std::size_t size = 0;
  CUmemAllocationProp where{};
  where.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  where.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  OK(cuMemGetAllocationGranularity(&size, &where, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CUdeviceptr range = 0;
  OK(cuMemAddressReserve(&range, 3 * size, 0, 0, 0));
  // The first block appears again as the third.
  CUmemGenericAllocationHandle blocks[2] = {};
  for (auto& block : blocks) OK(cuMemCreate(&block, size, &where, 0));
  for (std::size_t i = 0; i < 3; ++i) OK(cuMemMap(range + i * size, size, 0, blocks[i % 2], 0));
  for (const auto block : blocks) OK(cuMemRelease(block));
  const CUmemAccessDesc access{where.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  OK(cuMemSetAccess(range, 3 * size, &access, 1));

  launch(fill, 32, range, size / 2, 9U);
  EXPECT(counts_from(download(range, size / 2).data(), size / 2, 9));
  launch(fill, 32, range + 2 * size, n, 50U);
  EXPECT(counts_from(download(range, n).data(), n, 50));
  OK(cuMemUnmap(range, 3 * size));
  OK(cuMemAddressFree(range, 3 * size));
}

CASE(driver_entry_points, anywhere) {
  start();
  void* entry = nullptr;
  CUdriverProcAddressQueryResult found{};
  OK(cuGetProcAddress("cuMemAlloc", &entry, CUDA_VERSION, CU_GET_PROC_ADDRESS_DEFAULT, &found));
  CUdeviceptr data = 0;
  OK(reinterpret_cast<PFN_cuMemAlloc_v3020>(entry)(&data, 4 * n));
  CUdeviceptr base = 0;
  std::size_t size = 0;
  OK(cuMemGetAddressRange(&base, &size, data + 100));
  EXPECT(base == data && size == 4 * n);
  CUmemorytype type{};
  OK(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, data));
  EXPECT_EQ(type, CU_MEMORYTYPE_DEVICE);
  cuGetProcAddress("cuNothing", &entry, CUDA_VERSION, CU_GET_PROC_ADDRESS_DEFAULT, &found);
  EXPECT(entry == nullptr && found == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

CASE(driver_compiles_and_links_ptx, on_gpu) {
  start();
  const CUdeviceptr data = allocate(8);
  CUmodule module = nullptr;
  OK(cuModuleLoadData(&module, ptx));
  launch(function_of(module, "store"), 1, 41U, data);

  CUlinkState linker = nullptr;
  void* image = nullptr;
  std::size_t size = 0;
  std::string text = ptx;
  OK(cuLinkCreate(0, nullptr, nullptr, &linker));
  OK(cuLinkAddData(linker, CU_JIT_INPUT_PTX, text.data(), text.size() + 1, "store", 0, nullptr, nullptr));
  OK(cuLinkComplete(linker, &image, &size));
  OK(cuModuleLoadData(&module, image));
  OK(cuLinkDestroy(linker));
  launch(function_of(module, "store"), 1, 42U, data + 4);
  EXPECT(download(data, 2) == words{41, 42});

  char log[1000] = {};
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log)};
  text.replace(text.find("ret;"), 3, "oops");
  EXPECT_EQ(cuModuleLoadDataEx(&module, text.c_str(), 2, options, values), CUDA_ERROR_INVALID_PTX);
  EXPECT(std::strstr(log, "oops") != nullptr);
}

// PyTorch counts devices with NVML for this reason.
CASE(child_can_use_cuda_after_nvml, anywhere) {
  const auto expect_named = [] {
    nvmlDevice_t device = nullptr;
    char name[nvml_text_size] = {};
    OK(NVML(nvmlInit_v2)());
    OK(NVML(nvmlDeviceGetHandleByIndex_v2)(0, &device));
    OK(NVML(nvmlDeviceGetName)(device, name, sizeof name));
  };
  expect_named();
  const pid_t child = fork();
  expect_named();
  start();
  if (child == 0) std::exit(check::failed ? 1 : 0);
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

CASE(nvml_describes_the_device, anywhere) {
  OK(NVML(nvmlInit_v2)());
  unsigned count = 0;
  nvmlDevice_t device = nullptr;
  OK(NVML(nvmlDeviceGetCount_v2)(&count));
  EXPECT_EQ(NVML(nvmlDeviceGetHandleByIndex_v2)(count, &device), nvml_invalid_argument);
  OK(NVML(nvmlDeviceGetHandleByIndex_v2)(0, &device));

  char name[nvml_text_size] = {};
  char uuid[nvml_text_size] = {};
  nvmlDevice_t again = nullptr;
  OK(NVML(nvmlDeviceGetName)(device, name, sizeof name));
  OK(NVML(nvmlDeviceGetUUID)(device, uuid, sizeof uuid));
  OK(NVML(nvmlDeviceGetHandleByUUID)(uuid, &again));
  EXPECT(again == device);
  char cuda_name[nvml_text_size] = {};
  start();
  OK(cuDeviceGetName(cuda_name, sizeof cuda_name, 0));
  EXPECT(std::string_view(name) == cuda_name);

  nvml_memory memory{};
  unsigned milliwatts = 0;
  OK(NVML(nvmlDeviceGetMemoryInfo)(device, &memory));
  OK(NVML(nvmlDeviceGetPowerUsage)(device, &milliwatts));
  EXPECT(memory.free > 0 && memory.free <= memory.total && milliwatts > 1000);
  std::printf("%s, %s, %llu bytes\n", name, uuid, memory.total);

  // It ends only if the counter is read anew.
  unsigned long long first = 0;
  OK(NVML(nvmlDeviceGetTotalEnergyConsumption)(device, &first));
  for (auto now = first; now <= first; usleep(10'000))
    OK(NVML(nvmlDeviceGetTotalEnergyConsumption)(device, &now));
  OK(NVML(nvmlShutdown)());
}

// Run on the double without Yoke, it shows what all workers hold.
CASE(mebibytes_held, scripted) {
  start();
  std::size_t free = 0;
  std::size_t total = 0;
  OK(cuMemGetInfo(&free, &total));
  std::printf("%zu\n", (total - free) / mebibyte);
}

int main(int argc, char** argv) { return check::run(argc, argv); }
