// The driver's modules, libraries and linker. Files are read here.
#include <algorithm>
#include <cstring>
#include <fstream>
#include <utility>

#include "api/image.hpp"
#include "api/lasting.hpp"
#include "client/code.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/memory.hpp"

namespace yoke::remote {
namespace {

/// With a zero after it, which ends PTX.
std::vector<std::byte> read_code(const char* path) {
  require(path != nullptr);
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const std::streamoff size = file.tellg();
  require(size >= 0 && std::cmp_less(size, most_code_bytes), CUDA_ERROR_FILE_NOT_FOUND);
  std::vector<std::byte> code(size + 1);
  require(!file.seekg(0).read(reinterpret_cast<char*>(code.data()), size).fail(), CUDA_ERROR_FILE_NOT_FOUND);
  return code;
}

std::vector<std::byte> read_image(const char* path) {
  std::vector<std::byte> image = read_code(path);
  require(image_size(image.data(), image.size()) <= image.size(), CUDA_ERROR_INVALID_IMAGE);
  return image;
}

/// The program's options, to which the compiler writes back.
class jit_request {
 public:
  jit_request(unsigned count, const CUjit_option* names, void** values) : values_(values) {
    require(count <= jit_options::most && (count == 0 || (names != nullptr && values != nullptr)));
    given_.count = count;
    std::copy_n(names, count, given_.names);
    std::transform(values, values + count, given_.values, number_of<void*>);
  }

  [[nodiscard]] const jit_options& given() const { return given_; }

  /// Runs `step` with room for the options and logs that come back, even if it fails.
  template <class F>
  void run(F step) const {
    jit_options now = given_;
    const auto logs = given_.count == 0 ? nullptr : std::make_unique<jit_logs>();
    const int status = status_of([&] { step(now, logs.get()); });
    for (unsigned i = 0; i < given_.count; ++i) {
      const CUjit_option name = given_.names[i];
      if (name == CU_JIT_INFO_LOG_BUFFER) {
        write_log(i, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, logs->info);
      } else if (name == CU_JIT_ERROR_LOG_BUFFER) {
        write_log(i, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, logs->errors);
      } else if (now.values[i] != given_.values[i]) {
        values_[i] = std::bit_cast<void*>(now.values[i]);
      }
    }
    check(status);
  }

 private:
  void write_log(unsigned place, CUjit_option size_name, const char* text) const {
    const auto size_place = std::find(given_.names, given_.names + given_.count, size_name) - given_.names;
    if (size_place == given_.count || given_.values[place] == 0) return;
    std::snprintf(std::bit_cast<char*>(given_.values[place]),
                  static_cast<unsigned>(given_.values[size_place]), "%.*s",
                  static_cast<int>(jit_options::log_bytes), text);
  }

  jit_options given_{};
  void** values_;
};

struct linker {
  jit_request request;
  std::unique_ptr<std::byte[]> image;
};
struct linkers : std::map<CUlinkState, linker> {};

linker& find_linker(CUlinkState handle) {
  const locked<linkers> all;
  require(all->contains(handle), CUDA_ERROR_INVALID_HANDLE);
  return all->at(handle);
}

CUlibrary add_library(std::vector<std::byte> image, const jit_request& request) {
  code_library& made = remote::add_library();
  made.own_image = std::move(image);
  made.image = made.own_image.data();
  made.options = request.given();
  // Its errors and logs are due now, if there is a context to load it in.
  if (context* const user = current_context_if_any()) {
    request.run([&](jit_options& options, jit_logs* logs) {
      made.modules[user] = load_module(made.image, options, logs);
    });
  }
  return reinterpret_cast<CUlibrary>(&made);
}

CUmodule module_of(CUlibrary library) { return find_library(library).module_in(current_context()); }

/// A library needs no context to name its kernels, but its server does.
context& any_context() {
  context* const current = current_context_if_any();
  return current != nullptr ? *current : primary_context(device_at(0));
}

}  // namespace

void api::cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* names,
                             void** values) {
  jit_request(count, names, values).run([&](jit_options& options, jit_logs* logs) {
    result(module) = load_module(image, options, logs);
  });
}

void api::cuModuleLoad(CUmodule* module, const char* path) {
  api::cuModuleLoadData(module, read_image(path).data());
}

void api::cuModuleUnload(CUmodule module) { unload_module(module); }

void api::cuModuleGetFunction(CUfunction* found, CUmodule module, const char* name) {
  result(found) = function_in(module, name)->handle;
}

void api::cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
  server::cuModuleGetGlobal(&start, &bytes, module, name);
  list_foreign({start, bytes}, memory_kind::variable, current_context());
  set_if_wanted(address, start);
  set_if_wanted(size, bytes);
}

// The library's own options only say whether the image may be kept by reference.
void api::cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* names, void** values,
                            unsigned count, CUlibraryOption*, void**, unsigned) {
  require(image != nullptr);
  const auto* const first = static_cast<const std::byte*>(image);
  result(library) = add_library({first, first + image_size(image)}, {count, names, values});
}

void api::cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* names, void** values,
                                unsigned count, CUlibraryOption*, void**, unsigned) {
  result(library) = add_library(read_image(path), {count, names, values});
}

void api::cuLibraryUnload(CUlibrary library) { find_library(library).retire(); }

void api::cuLibraryGetKernel(CUkernel* handle, CUlibrary library, const char* name) {
  require(name != nullptr);
  kernel& named = find_library(library).kernel_named(name);
  find_function(&named, &any_context());
  result(handle) = reinterpret_cast<CUkernel>(&named);
}

void api::cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  const aimed at(any_context());
  api::cuModuleGetFunctionCount(count, module_of(library));
}

void api::cuLibraryGetModule(CUmodule* module, CUlibrary library) { result(module) = module_of(library); }

void api::cuLibraryGetGlobal(CUdeviceptr* address, size_t* size, CUlibrary library, const char* name) {
  api::cuModuleGetGlobal(address, size, module_of(library), name);
}

void api::cuLibraryGetManaged(CUdeviceptr* address, size_t* size, CUlibrary library, const char* name) {
  const aimed at(any_context());
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
  api::cuLibraryGetGlobal(&start, &bytes, library, name);
  set_if_wanted(address, number_of(adopt_managed_variable({start, bytes}, current_context())));
  set_if_wanted(size, bytes);
}

void api::cuKernelGetFunction(CUfunction* found, CUkernel handle) {
  result(found) = find_function(handle)->handle;
}

void api::cuKernelGetLibrary(CUlibrary* library, CUkernel handle) {
  const kernel* const found = find_kernel(handle);
  if (found == nullptr) throw status_error(CUDA_ERROR_INVALID_HANDLE);
  result(library) = reinterpret_cast<CUlibrary>(&found->library);
}

void api::cuLinkCreate(unsigned count, CUjit_option* names, void** values, CUlinkState* handle) {
  const jit_request request(count, names, values);
  server::open_linker(handle, &request.given());
  locked<linkers>()->emplace(*handle, linker{request, nullptr});
}

void api::cuLinkAddData(CUlinkState handle, CUjitInputType type, void* data, size_t size, const char* name,
                        unsigned count, CUjit_option* names, void** values) {
  require(data != nullptr);
  const jit_request for_input(count, names, values);
  find_linker(handle).request.run([&](jit_options& options, jit_logs* logs) {
    server::link_add(handle, type, name, {data, size}, &for_input.given(), &options, logs,
                     logs == nullptr ? 0 : 1);
  });
}

void api::cuLinkAddFile(CUlinkState handle, CUjitInputType type, const char* path, unsigned count,
                        CUjit_option* names, void** values) {
  std::vector<std::byte> code = read_code(path);
  api::cuLinkAddData(handle, type, code.data(), code.size() - (type == CU_JIT_INPUT_PTX ? 0 : 1), path, count,
                     names, values);
}

void api::cuLinkComplete(CUlinkState handle, void** image, size_t* size) {
  constexpr std::size_t room = std::size_t{256} << 20;  // Only what is written takes memory.
  linker& linking = find_linker(handle);
  linking.image = std::make_unique_for_overwrite<std::byte[]>(room);
  std::uint64_t bytes = 0;
  linking.request.run([&](jit_options& options, jit_logs* logs) {
    server::link_complete(handle, {linking.image.get(), room}, &bytes, &options, logs,
                          logs == nullptr ? 0 : 1);
  });
  result(image) = linking.image.get();
  set_if_wanted(size, bytes);
}

void api::cuLinkDestroy(CUlinkState handle) {
  server::close_linker(handle);
  locked<linkers>()->erase(handle);
}

}  // namespace yoke::remote
