// The way into the client from every exported function.
#pragma once

#include <cstdint>
#include <exception>
#include <string_view>

#include "api/signature.hpp"
#include "calls.hpp"

namespace yoke::remote {

/// The call that this thread is in.
struct entered_call {
  std::uint16_t function;
  bool per_thread;  ///< Its null stream is the thread's own.
};
const entered_call& entered();

/// A function of the runtime or of a maths library starts a context if the thread has none.
bool entered_runtime();

/// Live threads that have called CUDA.
unsigned cuda_threads();

/// Prints a line to standard error, unless it has been printed before.
void say_once(std::string_view line);

/// Fails the call as not supported, and says why.
[[noreturn]] void refuse(const char* reason);

/// The enumerator's name, or null.
const char* status_name(library from, int status);

#pragma GCC visibility push(default)

void begin_call(std::uint16_t function, bool per_thread);
/// The status for the exception that is being handled.
int failed_call();
/// `sibling` is any function of its library.
int unsupported(std::uint16_t sibling, const char* name);

#pragma GCC visibility pop

template <class F>
int enter(std::uint16_t function, bool per_thread, F body) {
  try {
    begin_call(function, per_thread);
    body();
    return 0;
  } catch (const std::exception&) {
    return failed_call();
  }
}

/// Where a function writes its result.
template <class T>
T& result(T* place) {
  require(place != nullptr);
  return *place;
}

template <class T, class V>
void set_if_wanted(T* place, const V& value) {
  if (place != nullptr) *place = value;
}

}  // namespace yoke::remote
