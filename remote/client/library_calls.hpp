// Sends a maths library's call, as its table says.
#pragma once

#include <cstdint>

#include "api/protocol.hpp"

namespace yoke::remote {

/// `arguments` has the address of each. Throws the status.
void forward_to_library(std::uint16_t function, const void* const* arguments);

#pragma GCC visibility push(default)

/// The whole of an exported function. Returns the library's status.
int call_library(std::uint16_t function, const void* const* arguments);
/// A copy that lasts.
const char* kept_text(const short_text& text);

#pragma GCC visibility pop

}  // namespace yoke::remote
