// The messages between a client and its worker.
//
// A request's arguments follow it in order, each padded to 8 bytes. A pointer is its number of elements, or
// `null_pointer`, then the elements if the function reads them. A reply has the elements that it wrote.
// A maths library's scalar is such a pointer to bytes, or `in_gpu_memory` and its address.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>

#include "wire/link.hpp"
#include "wire/system.hpp"

namespace yoke::remote {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8);

/// The peer sent what no Yoke would.
struct protocol_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr std::uint64_t null_pointer = ~std::uint64_t{0};
inline constexpr std::uint64_t in_gpu_memory = null_pointer - 1;
/// Of host memory that a maths library fills or works in, for one call.
inline constexpr std::size_t most_host_work_bytes = std::size_t{16} << 30;
/// For a call's arguments, and for its results. Data and device code are not part of them.
inline constexpr std::size_t most_message_bytes = std::size_t{16} << 20;
inline constexpr std::size_t most_code_bytes = std::size_t{2} << 30;
/// For a copy that is not contiguous; the client cuts larger ones.
inline constexpr std::size_t most_packed_bytes = std::size_t{64} << 20;
/// Of kernels, between two waits. CUDA's own buffer, which drops what does not fit, has 1 MiB by default.
inline constexpr std::size_t most_output_bytes = std::size_t{256} << 20;
/// Uploads that both ends remember.
inline constexpr std::size_t most_kept_uploads = 64;
/// For each context.
inline constexpr std::size_t most_pending_downloads = 4096;

constexpr std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

/// What a maths function returns a pointer to.
struct short_text {
  short_text& operator=(const char* text) {
    std::strncpy(letters, text == nullptr ? "" : text, sizeof letters - 1);
    return *this;
  }

  char letters[256];
};

struct call_header {
  std::uint32_t size;  ///< Of the arguments.
  std::uint16_t function;
  std::uint16_t origin;   ///< The function that the program called.
  std::uint32_t ticket;   ///< For the reply; 0 if none is wanted.
  std::uint32_t threads;  ///< That use CUDA in the client.
  std::uint64_t context;  ///< To make current; 0 for none.
  std::uint64_t payload;  ///< Bytes that follow the arguments.
};

/// From the worker.
struct notice {
  enum class kind : std::uint32_t {
    reply,     ///< To the ticket `subject`.
    data,      ///< The payload that the ticket `subject` fetches.
    landing,   ///< The payload of the queued download `subject`.
    patches,   ///< What the GPU changed in shared memory.
    output,    ///< What kernels printed to the descriptor `subject`.
    callback,  ///< The host function `subject` is due. No bytes follow: `size` numbers this run.
    failure,   ///< A one-way call failed, for which the program had called the function `subject`.
  };

  kind is;
  std::int32_t status;
  std::uint64_t subject;
  std::uint64_t size;
};

/// From the client, on the side channel, since calls may be held up by a host function.
struct aside {
  enum class kind : std::uint64_t {
    patches,  ///< What the CPU changed in shared memory.
    expose,   ///< The pinned memory at `subject` is shared from now on.
    resume,   ///< The run `subject` of a host function is over.
  };

  kind is;
  std::uint64_t subject;
  std::uint64_t size;
};

static_assert(sizeof(call_header) == 32 && sizeof(notice) == 24 && sizeof(aside) == 24);

/// Handles name their server, and look like aligned pointers. The two ends number them apart.
constexpr std::uint64_t make_handle(std::size_t server, std::uint64_t serial, bool by_client) {
  return (server + 1) << 48 | serial << 5 | (by_client ? 16 : 0);
}
constexpr std::size_t server_of_handle(std::uint64_t handle) { return (handle >> 48) - 1; }

template <class T>
T read_as(channel& from) {
  T object;
  from.read(std::as_writable_bytes(std::span(&object, 1)));
  return object;
}

/// Payloads of this size go over the link's lanes.
inline constexpr std::size_t least_striped_bytes = std::size_t{256} << 10;

/// Calls `move` for each stripe of a payload; for a small one, once, with the channel of calls.
template <class F>
void move_payload(link& over, direction way, std::size_t size, F&& move) {
  if (size >= least_striped_bytes) {
    if (way == direction::sending) over.calls().flush();
    over.transfer(way, size, move);
  } else if (size != 0) {
    move(stripe{over.calls(), 0, 0, size});
  }
}

inline void send_payload(link& over, std::span<const std::byte> bytes) {
  move_payload(over, direction::sending, bytes.size(),
               [&](const stripe& part) { part.through.write(bytes.subspan(part.offset, part.size)); });
}

inline void receive_payload(link& over, std::span<std::byte> bytes) {
  move_payload(over, direction::receiving, bytes.size(),
               [&](const stripe& part) { part.through.read(bytes.subspan(part.offset, part.size)); });
}

}  // namespace yoke::remote
