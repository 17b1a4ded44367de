// What travels on a connection.
//
// A connection starts with a TLS handshake under the server's key, one request and one reply. If it is for a
// stream, the server then hands the socket to the client's worker, with a secret derived from that handshake.
// Client and worker shake hands again under that secret, each sends a `resume` frame, and frames follow.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "wire/link.hpp"

namespace yoke::remote {

static_assert(std::endian::native == std::endian::little, "CUDA runs only on little-endian machines");

/// A hash of this file and of the table of calls. Both ends must have the same.
std::uint64_t protocol_version();

/// Random, and sent only encrypted: knowing it is the right to join a session or end it.
using session_id = std::array<unsigned char, 16>;

/// Each stream of a link has its own connection.
inline constexpr int calls_stream = 0;
inline constexpr int side_stream = 1;
inline constexpr int first_upload_stream = 2;
inline constexpr int first_download_stream = first_upload_stream + stripe::most_lanes;
inline constexpr int stream_count = first_download_stream + stripe::most_lanes;

/// The most that a stream's writer may be ahead of its reader.
constexpr std::size_t window_of(int stream) { return std::size_t{stream == calls_stream ? 4U : 2U} << 20; }

enum class purpose : std::uint8_t {
  check,    ///< Would a new client be let in?
  count,    ///< How many clients are there?
  open,     ///< Start a worker for CUDA calls unless the session has one, and join it.
  inspect,  ///< The same, for a worker that describes the GPUs.
  join,     ///< Connect one of a session's streams.
  keep,     ///< The session's process is stopped: start its grace period afresh.
  end,      ///< The session's process is dead.
};

/// The sizes of the request and the reply, and the places of `version` and `text`, hold in every version.
struct request {
  std::uint64_t version = protocol_version();
  purpose wanted = purpose::check;
  std::uint8_t stream = 0;
  std::array<std::uint8_t, 6> unused{};
  session_id session{};
};

struct reply {
  std::array<char, 244> text{};  ///< Why not, padded with zeros.
  std::uint32_t accepted = 0;
  std::uint32_t clients = 0;
  std::uint32_t most_clients = 0;
};

enum class frame_kind : std::uint32_t {
  data,    ///< `size` bytes follow; none in a heartbeat. `position` counts what the sender's reader has read.
  resume,  ///< `position` counts what has arrived. `size` asks for a heartbeat every so many milliseconds.
  goodbye,  ///< The link ends.
};

struct frame {
  frame_kind kind = frame_kind::data;
  std::uint32_t size = 0;
  std::uint64_t position = 0;
};

static_assert(sizeof(request) == 32 && sizeof(reply) == 256 && sizeof(frame) == 16);

}  // namespace yoke::remote
