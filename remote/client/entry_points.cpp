// Looking up the driver's functions by name. The answers are this client's own exports.
#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <filesystem>
#include <string>

#include "client/convert.hpp"
#include "client/entry.hpp"

namespace yoke::remote {
namespace {

struct entry_point {
  std::string_view name;
  int since;
  const char* symbol;
};

/// By name, and the newest version first.
constexpr entry_point entry_points[] = {
#include "entry_points.inc"
};

/// The program or library that has this address.
std::filesystem::path file_at(const void* address) {
  Dl_info found{};
  return dladdr(address, &found) != 0 ? found.dli_fname : "";
}

CUdriverProcAddressQueryResult look_up(const char* name, void** function, int version, bool per_thread) {
  require(name != nullptr);
  result(function) = nullptr;
  const auto versions =
      std::ranges::equal_range(entry_points, std::string_view(name), {}, &entry_point::name);
  if (versions.empty()) return CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  const auto* const found =
      std::ranges::find_if(versions, [&](const entry_point& each) { return each.since <= version; });
  if (found == versions.end()) return CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;

  // By its path, since NVIDIA's may be loaded under the same name.
  static void* const driver =
      dlopen(file_at(entry_points).replace_filename("libcuda.so.1").c_str(), RTLD_NOW);
  require(driver != nullptr, CUDA_ERROR_SHARED_OBJECT_INIT_FAILED);
  for (const char* suffix : {"_ptsz", "_ptds", ""}) {
    if (*function == nullptr && (per_thread || *suffix == 0))
      *function = dlsym(driver, (std::string(found->symbol) + suffix).c_str());
  }
  return CU_GET_PROC_ADDRESS_SUCCESS;
}

}  // namespace

void api::cuGetProcAddress_v2(const char* name, void** function, int version, cuuint64_t flags,
                              CUdriverProcAddressQueryResult* outcome) {
  const bool per_thread = flags == CU_GET_PROC_ADDRESS_DEFAULT
                              ? entered().per_thread
                              : flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  set_if_wanted(outcome, look_up(name, function, version, per_thread));
}

void api::cuGetExportTable(const void** table, const CUuuid* /*name*/) {
  set_if_wanted(table, nullptr);
  void* frames[16];
  const std::span callers(frames, backtrace(frames, std::size(frames)));
  const auto outside = std::ranges::find_if(
      callers, [](void* each) { return file_at(each).parent_path() != file_at(entry_points).parent_path(); });
  const std::string caller = outside == callers.end() ? "a library" : file_at(*outside);
  // The compilers ask too, and do without.
  for (const char* name : {"/libnvrtc", "/libnvJitLink"})
    require(caller.find(name) == std::string::npos, CUDA_ERROR_NOT_SUPPORTED);
  say_once(
      caller +
      " cannot use a remote GPU, as it calls the driver's private interfaces. CUDA's static runtime does "
      "that: if you build it, link it with -cudart shared");
  throw status_error(CUDA_ERROR_NOT_SUPPORTED);
}

void api::cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  api::cuGetProcAddress_v2(name, function, version, flags, nullptr);
  require(*function != nullptr, CUDA_ERROR_NOT_FOUND);
}

void api::cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                           unsigned long long flags,
                                           cudaDriverEntryPointQueryResult* outcome) {
  api::cuGetProcAddress_v2(name, function, static_cast<int>(version), flags,
                           convert<CUdriverProcAddressQueryResult*>(outcome));
}

void api::cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                  cudaDriverEntryPointQueryResult* outcome) {
  api::cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, outcome);
}

}  // namespace yoke::remote
