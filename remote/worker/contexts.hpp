// Contexts, and what the worker keeps in each for its own use.
#pragma once

#include <cuda.h>

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "wire/link.hpp"

namespace yoke::remote {

/// Makes the context with this id current on this thread; for 0, none.
void make_current(std::uint64_t id);

/// A stream that nothing else waits for, and a pinned buffer of `stripe::most_bytes`.
struct conveyor {
  CUstream stream = nullptr;
  std::byte* buffer = nullptr;

  /// Makes them in the current context, if that is still to do.
  conveyor& ready();
};

/// All of it goes with the context.
struct context_tools {
  CUcontext context = nullptr;
  CUdevice device = 0;
  bool primary = false;

  std::array<conveyor, stripe::most_lanes> up;
  std::array<conveyor, stripe::most_lanes> down;

  std::once_flag kernel_loaded;
  CUfunction apply_patches = nullptr;

  // Under the mirror's lock.
  conveyor shared;
  std::uint32_t* flags = nullptr;  ///< Pinned. The GPU sets one when a download is done.
  std::size_t flags_used = 0;
  std::vector<std::uint32_t*> free_flags;
};

/// Throws if no context is current.
std::shared_ptr<context_tools> current_tools();

/// Makes a context current on any thread while it lives.
class context_scope {
 public:
  explicit context_scope(const context_tools& tools);
  context_scope(const context_scope&) = delete;
  context_scope& operator=(const context_scope&) = delete;
  ~context_scope();

 private:
  CUcontext before_ = nullptr;
};

}  // namespace yoke::remote
