// What the supervisor tells a worker, over a local socket. A worker answers once, in words, why it ends.
#pragma once

#include <climits>
#include <optional>

#include "wire/server.hpp"

namespace yoke::remote {

/// Where a worker finds the socket.
inline constexpr int control_descriptor = 3;
/// Where it finds the file in which the workers of its lease count their GPU memory, if it has one.
inline constexpr int ledger_descriptor = 4;

enum class job : std::uint32_t {
  calls,
  inspection,
  surveys,  ///< It has no client, and answers each byte from the supervisor with a `gpu_survey`.
};

/// The first message. Texts end in a zero.
struct worker_orders {
  std::uint64_t version = protocol_version();
  std::uint64_t gpu_memory = 0;
  std::uint32_t grace_seconds = 0;
  job does = job::calls;
  std::uint32_t user = 0;  ///< Whom to become, if started as root.
  std::uint32_t group = 0;
  bool has_ledger = false;
  std::array<char, 128> peer{};
  std::array<char, most_interface_bytes>
      ucx{};                              ///< The interface for bulk copies, if both ends have named one.
  std::array<char, PATH_MAX> key_file{};  ///< To be put out of reach.
  std::array<char, PATH_MAX> code_cache{};
};

/// Each later message. With no socket, it says only that the client is alive.
struct handover {
  int stream = 0;
  ticket connection;
};

/// Never waits. If the worker does not take the socket, its client will try again.
void send_handover(const descriptor& control, const handover& sent);

/// Waits. Empty once the supervisor is gone.
std::optional<handover> receive_handover(int control);

}  // namespace yoke::remote
