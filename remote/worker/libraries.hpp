// The maths libraries, loaded when a client first uses each.
#pragma once

#include <cstring>

#include "api/protocol.hpp"
#include "api/signature.hpp"
#include "api/status.hpp"

namespace yoke::remote {

/// Calls `real`, or one of the worker's own functions, with arguments at these addresses.
using library_thunk = int (*)(void* real, void* const* arguments);
/// For each library of this build, by function.
extern const std::array<const library_thunk*, most_maths_libraries> library_thunks;

int call_library(std::uint16_t function, void* const* arguments);

/// In a library that the client has opened. Throws if it is not there.
void* find_in_libraries(const char* name);

/// Lasts as long as the handle with this id, since queued work may use it.
std::byte* host_workspace(std::uint64_t handle, std::size_t size);

/// A message aligns its arguments to 8 bytes only.
template <class T>
T argument(const void* place) {
  std::remove_const_t<T> value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

}  // namespace yoke::remote

/// Calls the real function `name`, and throws its status if it fails.
#define YOKE_LIBRARY_CALL(name, ...)                                                                 \
  check(library_status([] {                                                                          \
    static const auto real_function = reinterpret_cast<decltype(&::name)>(find_in_libraries(#name)); \
    return real_function;                                                                            \
  }()(__VA_ARGS__)))
