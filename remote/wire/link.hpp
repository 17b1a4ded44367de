// The link between a client process and its worker on one server: ordered streams of bytes that are
// encrypted, bounded in memory, and survive cut connections with no byte lost or repeated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>

namespace yoke::remote {

/// The link is gone for good, or could not be made. The text names the address and the cause.
struct link_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One thread may write and flush while another reads. Every call throws `link_error` once the link is gone.
class channel {
 public:
  virtual ~channel() = default;

  /// Queues bytes, which go out soon even if nobody flushes. Waits only while the peer is too far behind.
  virtual void write(std::span<const std::byte> bytes) = 0;
  /// The same for a program's own data in a stripe, which goes unencrypted over UCX if both ends asked for
  /// it.
  virtual void write_copy(std::span<const std::byte> bytes) { write(bytes); }
  /// Sends what is queued now, from this thread.
  virtual void flush() = 0;
  /// Waits until `bytes` is filled.
  virtual void read(std::span<std::byte> bytes) = 0;
  /// Whether the reader could have a byte without waiting.
  virtual bool is_readable() = 0;
};

enum class direction : std::uint8_t { sending, receiving };

/// A part of a large transfer. Its handler writes or reads exactly `size` bytes on `through`.
struct stripe {
  static constexpr std::size_t most_bytes = std::size_t{1} << 20;
  static constexpr int most_lanes = 8;

  channel& through;
  int lane;  ///< In one direction, stripes of one lane never overlap in time.
  std::size_t offset;
  std::size_t size;
};

class link {
 public:
  virtual ~link() = default;

  /// For calls and their replies.
  virtual channel& calls() = 0;
  /// For what must not wait behind calls. It is connected when the client first uses it.
  virtual channel& side() = 0;
  /// Moves `size` bytes over several connections, calling `move` from several threads; the peer makes the
  /// matching call. One transfer may run in each direction. Rethrows what `move` throws.
  virtual void transfer(direction way, std::size_t size, const std::function<void(const stripe&)>& move) = 0;

  /// The peer's address, for messages.
  [[nodiscard]] virtual const std::string& peer() const = 0;
  /// Ends the link for good, and tells the peer. Calls that are waiting throw.
  virtual void close() = 0;
  /// In a forked child: closes this process's copies of the sockets, silently. The link is not used again.
  virtual void abandon() noexcept = 0;
};

}  // namespace yoke::remote
