// All that Yoke uses of UCX. The library is loaded by name, and only when an interface has been named.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "wire/system.hpp"

namespace yoke::remote {

/// The interface that stands for shared memory.
inline constexpr std::string_view shared_memory_interface = "shm";

/// What a process that loads UCX needs in its environment, as name and value. UCX reads some as it is loaded.
/// Without them it takes the program's signals, logs to its output and calls CUDA, which here is Yoke itself.
inline constexpr std::array<std::array<const char*, 2>, 8> ucx_environment{{
    {"UCX_ERROR_SIGNALS", ""},
    {"UCX_DEBUG_SIGNO", "0"},
    {"UCX_LOG_FILE", "stderr"},
    {"UCX_LOG_LEVEL", "fatal"},
    {"UCX_MODULES", "^cuda,rocm"},
    {"UCX_MEMTYPE_CACHE", "n"},
    {"UCX_VFS_ENABLE", "n"},
    {"UCX_SYSV_ERROR_HANDLING", "y"},
}};

/// Carries one piece at a time, in one direction, from its buffer to its peer's. One thread at a time may use
/// it. Failures throw `connection_error`, and the pipe must then be left alone.
///
/// It has a buffer of its own, and that and its UCX objects are never freed: so a piece that was given up
/// cannot be written into anybody's memory later, and nothing waits for a peer that is gone.
class ucx_pipe {
 public:
  /// Throws `connection_error`, with the cause, unless UCX works on `interface`. Opens no port.
  static void check(const std::string& interface);

  /// Listens on `interface`.
  explicit ucx_pipe(const std::string& interface);

  /// `stripe::most_bytes` long.
  [[nodiscard]] std::span<std::byte> buffer() const;
  /// For the sender's `connect`.
  [[nodiscard]] std::vector<std::byte> address() const;
  void connect(std::span<const std::byte> peer);

  /// These begin to move the buffer's first bytes. The piece before must have reached the receiver.
  void send(std::size_t size);
  void receive(std::size_t size);
  /// Nothing moves unless both ends keep calling this. True if anything did.
  bool progress();
  [[nodiscard]] bool is_done() const;

 private:
  struct state;
  state* state_ = nullptr;
};

}  // namespace yoke::remote
