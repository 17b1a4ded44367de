// What nvcc's host code registers as a program starts. Nothing here connects until the code is used.
#include <fatbinary_section.h>

#include <algorithm>
#include <unordered_map>

#include "api/lasting.hpp"
#include "client/allocations.hpp"
#include "client/code.hpp"
#include "client/contexts.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"

namespace yoke::remote {
namespace {

struct variable {
  code_library* library;
  const char* name;
};
struct variables : std::unordered_map<const void*, variable> {};

code_library& library_of(void** binary) { return *reinterpret_cast<code_library*>(binary); }

address_range find_symbol(const void* symbol) {
  context& user = current_context();
  variable found{};
  {
    const locked<variables> all;
    if (const auto known = all->find(symbol); known != all->end()) found = known->second;
  }
  if (found.library == nullptr) {
    // Host code names a managed variable by where it is.
    const std::optional<allocation> managed = allocation_at(number_of(symbol));
    if (!managed || managed->kind != memory_kind::variable) throw status_error(cudaErrorInvalidSymbol);
    return managed->range();
  }
  CUdeviceptr address = 0;
  std::size_t size = 0;
  api::cuModuleGetGlobal(&address, &size, found.library->module_in(user), found.name);
  return {address, size};
}

}  // namespace

void** api::__cudaRegisterFatBinary(void* wrapper) {
  code_library& made = add_library();
  made.image = static_cast<const __fatBinC_Wrapper_t*>(wrapper)->data;
  return reinterpret_cast<void**>(&made);
}

void api::__cudaRegisterFatBinaryEnd(void**) {}

void api::__cudaUnregisterFatBinary(void** binary) {
  library_of(binary).retire();
  std::erase_if(*locked<variables>(),
                [&](const auto& each) { return each.second.library == &library_of(binary); });
}

void api::__cudaRegisterFunction(void** binary, const char* host_function, char*, const char* name, int,
                                 uint3*, uint3*, dim3*, dim3*, int*) {
  library_of(binary).kernel_named(name, host_function);
}

void api::__cudaRegisterVar(void** binary, char* host_variable, char*, const char* name, int, size_t, int,
                            int) {
  locked<variables>()->try_emplace(host_variable, variable{&library_of(binary), name});
}

void api::__cudaRegisterManagedVar(void** binary, void** host_pointer, char*, const char* name, int, size_t,
                                   int, int) {
  library_of(binary).managed.push_back({name, host_pointer});
}

char api::__cudaInitModule(void** binary) {
  const auto named = [](const signature& each) { return each.name == std::string_view("__cudaInitModule"); };
  const auto number =
      static_cast<std::uint16_t>(std::ranges::find_if(signatures, named) - signatures.begin());
  return enter(number, false, [&] { library_of(binary).module_in(current_context()); }) == 0 ? 1 : 0;
}

void api::cudaGetKernel(cudaKernel_t* handle, const void* host_function) {
  const kernel* const found = find_kernel(host_function);
  require(found != nullptr, cudaErrorInvalidDeviceFunction);
  result(handle) = reinterpret_cast<cudaKernel_t>(const_cast<kernel*>(found));
}

void api::cudaGetSymbolAddress(void** address, const void* symbol) {
  result(address) = std::bit_cast<void*>(find_symbol(symbol).start);
}

void api::cudaGetSymbolSize(size_t* size, const void* symbol) { result(size) = find_symbol(symbol).size; }

}  // namespace yoke::remote
