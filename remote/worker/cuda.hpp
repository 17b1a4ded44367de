// The real libraries, loaded at run time.
#pragma once

#include <span>

#include "api/declarations.hpp"

namespace yoke::remote {

/// A function of the driver, the runtime or NVML, as its name says. Throws if it is not there.
void* find_real(const char* name);

/// Calls a function of the table with arguments at these addresses.
using thunk = int (*)(void* const* arguments);
/// By function number; null for those that are never sent.
extern const std::span<const thunk> thunks;

}  // namespace yoke::remote

#define YOKE_QUOTED(name) #name
/// The real function `name`, at the version that the headers mean by it.
#define YOKE_REAL(name)                                                                                  \
  [] {                                                                                                   \
    static const auto real_function = reinterpret_cast<decltype(&::name)>(find_real(YOKE_QUOTED(name))); \
    return real_function;                                                                                \
  }()
/// Calls it, and throws its status if it fails.
#define YOKE_CALL(name, ...) check(YOKE_REAL(name)(__VA_ARGS__))
