// Device code: libraries and their kernels, which belong to no context, and the functions that they become in
// one. A library is sent to a context's server when it is first used there.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "api/operations.hpp"

namespace yoke::remote {

struct context;
struct code_library;

struct kernel {
  code_library& library;
  std::string name;
  const void* host_function = nullptr;  ///< What the runtime's caller knows it by.
};

/// A kernel in one context, as its server described it. It is replaced when an attribute changes.
struct function {
  CUfunction handle;
  context* owner;
  function_facts facts;
  std::vector<kernel_parameter> layout;
  CUmodule module = nullptr;
  const char* name = "";
  const kernel* source = nullptr;
  std::uint64_t settings = 0;  ///< Differs if what the program has set does.
};

/// Made by `add_library`, and never freed, since the program may keep its kernels' handles.
struct code_library {
  struct managed_variable {
    const char* name;
    void** host_pointer;
  };

  /// If it must be loaded, `first` is looked up in the same round trip.
  CUmodule module_in(context& user, const kernel* first = nullptr);
  /// The program knows the kernel by its address from now on, and by `host_function` unless that is null.
  kernel& kernel_named(const char* name, const void* host_function = nullptr);
  /// Forgets its kernels. Its modules are unloaded when more code is next loaded, so that a program's exit
  /// waits for none of them.
  void retire();

  const void* image = nullptr;
  std::vector<std::byte> own_image;  ///< If the program's may go away.
  jit_options options{};
  std::vector<managed_variable> managed;

  std::mutex mutex;
  std::map<context*, CUmodule> modules;
  std::map<std::string, kernel, std::less<>> kernels;
};

code_library& add_library();
code_library& find_library(const void* handle);
/// By its handle or its host function; null if there is none.
const kernel* find_kernel(const void* handle);

/// `handle` is a function's, a kernel's or a host function. A kernel is taken in `user`, or else the current
/// context.
std::shared_ptr<const function> find_function(const void* handle, context* user = nullptr);
std::shared_ptr<const function> function_in(CUmodule module, const char* name,
                                            const kernel* source = nullptr);
void note_attribute(const function& changed, CUfunction_attribute name, int value);

/// In the current context. `logs` may be null. `first` is looked up too, and its library must be locked.
CUmodule load_module(const void* image, jit_options& options, jit_logs* logs, const kernel* first = nullptr);
void unload_module(CUmodule module);

void forget_code_in(const context& closed);

}  // namespace yoke::remote
