// The servers that `yoke run` named, and their GPUs.
#pragma once

#include <atomic>
#include <deque>

#include "api/operations.hpp"
#include "api/signature.hpp"
#include "client/connection.hpp"
#include "client/mirror.hpp"

namespace yoke::remote {

struct gpu_server {
  gpu_server(std::size_t place, std::unique_ptr<link> over)
      : index(place), calls(std::move(over), pinned), pinned(*this) {}

  /// A handle for an object that is about to be made.
  std::uint64_t new_handle() { return make_handle(index, ++handles, true); }

  std::size_t index;
  connection calls;
  mirror pinned;
  std::atomic<std::uint64_t> handles{0};
  std::atomic<int> callbacks{0};     ///< Host functions that may yet run.
  std::atomic<bool> started{false};  ///< CUDA has.
  std::array<std::atomic<bool>, most_maths_libraries> has_opened{};
};

/// Connects at first use. Throws in a child that was forked after CUDA started, and once the process is
/// ending.
std::deque<gpu_server>& servers();

/// Throws if no server made this handle.
gpu_server& server_of(std::uint64_t handle);

/// The status with which some server now fails every call, or 0. Does not connect.
int lasting_failure();

}  // namespace yoke::remote
