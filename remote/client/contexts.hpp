// Contexts, and which one is current on each thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "client/devices.hpp"

namespace yoke::remote {

/// Never freed, so that the program's handle, which is its address, can always be looked up. A primary
/// context lives on through resets, each time with a new id.
struct context {
  context(device& on, bool is_primary) : gpu(on), primary(is_primary) {}

  /// The server's handle. Opens a primary context again after a reset.
  std::uint64_t id();
  CUcontext handle() { return reinterpret_cast<CUcontext>(this); }

  device& gpu;
  const bool primary;
  std::atomic<std::uint64_t> open_as{0};
  std::atomic<unsigned> flags{0};

  // Work is numbered as it is queued.
  std::atomic<std::uint64_t> queued{0};
  std::atomic<std::uint64_t> done{0};
  std::atomic<std::uint64_t> last_orphan{0};    ///< On a stream that has been destroyed.
  std::atomic<std::uint64_t> last_indirect{0};  ///< That may record events by itself, as a graph does.
};

/// Throws unless the program was given this handle.
context& find_context(CUcontext handle);

/// Retained as the runtime would.
context& primary_context(device& of);

/// In a runtime call, the primary context becomes current if none is.
context* current_context_if_any();
context& current_context();
/// Starts none.
context* context_in_use();

/// The current context if `handle` is null.
context& context_or_current(CUcontext handle);

/// Every open context on this server.
std::vector<context*> contexts_on(const gpu_server& host);

}  // namespace yoke::remote
