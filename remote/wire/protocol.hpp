// What travels on a connection.
//
// A connection starts with a TLS handshake under the server's key, one request and one reply. If it is for a
// stream, the server then hands the socket to the client's worker, with a secret derived from that handshake.
// Client and worker shake hands again under that secret, each sends a `resume` frame, and frames follow.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "wire/link.hpp"

namespace yoke::remote {

static_assert(std::endian::native == std::endian::little, "CUDA runs only on little-endian machines");

/// A hash of this file and of the table of calls. Both ends must have the same.
std::uint64_t protocol_version();

/// Random, and sent only encrypted: knowing it is the right to join a session or end it.
using session_id = std::array<unsigned char, 16>;
/// The same for a share of a pool's GPUs, or a place in line for one. All zeros for none.
using lease_id = std::array<unsigned char, 16>;

/// On one server.
inline constexpr std::size_t most_gpus = 64;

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
  lease,    ///< Stand in line for GPUs, or take them.
  renew,    ///< The lease's holder is alive.
  release,  ///< Give up the lease, or the place in line.
};

/// What `purpose::lease` asks for.
struct gpu_wish {
  /// The place in line, the same on every server; the lease's id breaks ties. 0 only asks for `last_number`.
  std::uint64_t number = 0;
  std::uint64_t memory = 0;  ///< On each GPU; 0 for all that a client may have.
  std::uint32_t count = 0;   ///< Of all servers together.
  std::uint32_t take = 0;    ///< How many to take here now. 0 waits, and gives back any that were taken.
};

struct gpu_offer {
  std::uint64_t server = 0;       ///< Random, so that a client can tell two names of one server.
  std::uint64_t last_number = 0;  ///< The highest that has stood in line here.
  std::uint32_t surveyed = 0;     ///< 0 says to ask again in a moment: what follows is not known yet.
  std::uint32_t suitable = 0;     ///< GPUs that would do if they were idle.
  std::uint32_t ahead = 0;        ///< Waiters before this one.
  std::uint32_t taken = 0;        ///< All of `take`, or 0.
  std::uint64_t count = 0;        ///< GPUs that could be taken now.
  std::array<std::uint8_t, most_gpus> loads{};  ///< Theirs, least first: percent of memory plus of time.
};

/// How often a waiter repeats its wish. It loses its place a little after twice that.
constexpr std::chrono::milliseconds between_wishes(std::uint32_t ahead) {
  return std::chrono::milliseconds(100 + 50 * std::min(ahead, 200U));
}
inline constexpr std::chrono::seconds between_renewals{3};

/// The sizes of the request and the reply, and the places of `version` and `text`, hold in every version.
struct request {
  std::uint64_t version = protocol_version();
  purpose wanted = purpose::check;
  std::uint8_t stream = 0;
  std::uint8_t ucx = 0;  ///< 1 if the client has named an interface for it.
  std::array<std::uint8_t, 5> unused{};
  session_id session{};
  lease_id lease{};
  gpu_wish wish{};
};

struct reply {
  std::array<char, 244> text{};  ///< Why not, padded with zeros.
  std::uint32_t accepted = 0;
  std::uint32_t clients = 0;
  std::uint32_t most_clients = 0;
  std::uint32_t ucx = 0;  ///< 1 if the server has named an interface for it.
  std::uint32_t waiting = 0;
  gpu_offer offer{};
  std::array<std::uint64_t, most_gpus> reserved{};  ///< The bytes of each GPU that leases hold.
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

/// What a lane's stream carries, both ways, if both ends have named an interface for UCX.
struct lane_note {
  enum class kind : std::uint64_t {
    plain,   ///< `size` bytes follow on the stream.
    meet,    ///< From the sender, asks for the receiver's UCX address; that follows the answer, in `size`
             ///< bytes.
    piece,   ///< From the sender, `size` bytes come over UCX. From the receiver, they came.
    failed,  ///< UCX is given up.
  };

  kind is = kind::plain;
  std::uint64_t size = 0;
};

static_assert(sizeof(lane_note) == 16);
static_assert(sizeof(request) == 72 && sizeof(reply) == 880 && sizeof(frame) == 16);

}  // namespace yoke::remote
