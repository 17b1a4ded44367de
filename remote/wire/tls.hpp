// TLS 1.3 with a pre-shared key, over a socket that does not block.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>

#include "wire/key.hpp"
#include "wire/system.hpp"

struct ssl_st;

namespace yoke::remote {

/// The peer answered, but has another key or does not speak the protocol.
struct handshake_error : connection_error {
  using connection_error::connection_error;
};

enum class role : std::uint8_t { client, server };

/// After the handshake one thread may seal and push while another opens. Failures throw `connection_error`.
class tls {
 public:
  /// The most that may be sealed, in up to four calls, before `push` has returned true.
  static constexpr std::size_t most_sealed = 257 << 10;

  tls(descriptor socket, role side, const secret& key);
  tls(const tls&) = delete;
  tls& operator=(const tls&) = delete;
  ~tls();

  /// Goes on with the handshake as far as it can now. True once the peer has proved that it has the key.
  bool try_handshake();
  /// Encrypts and queues.
  void seal(std::span<const std::byte> bytes);
  /// Sends what is queued. False if the socket is full.
  bool push();
  /// Decrypts into `bytes`, which must not be empty. 0 says to wait until the socket is readable.
  std::size_t open(std::span<std::byte> bytes);
  /// Moves on to fresh sending keys, as `seal` does before the cipher's limit. Counts as a call of `seal`.
  void renew_keys();

  /// The same steps, waiting until they are complete.
  void handshake(const wait_limit& limit);
  void send(std::span<const std::byte> bytes, const wait_limit& limit);
  void receive(std::span<std::byte> bytes, const wait_limit& limit);

  /// A secret that only the two ends of this connection know, and that tells nothing of the key.
  [[nodiscard]] secret derive_secret() const;
  /// Gives up the socket, with no word to the peer.
  descriptor take_socket() { return std::move(socket_); }

  [[nodiscard]] int socket() const { return socket_.get(); }
  [[nodiscard]] bool has_queued() const { return out_.first != out_.last; }
  /// Bytes taken from the socket so far. Any thread may ask.
  [[nodiscard]] std::uint64_t bytes_received() const { return received_.load(std::memory_order_relaxed); }

 private:
  friend struct tls_callbacks;

  struct buffer {
    pages memory;
    std::size_t first = 0;
    std::size_t last = 0;
    bool in_use = false;  ///< By the thread inside OpenSSL, which may touch no other.
  };

  bool fill();

  descriptor socket_;
  secret key_;
  buffer in_{pages(256 << 10)};
  buffer out_{pages(most_sealed + (15 << 10))};
  bool decrypted_left_ = false;
  std::uint64_t records_ = 0;
  std::atomic<std::uint64_t> received_ = 0;
  std::mutex inside_;  ///< Held in OpenSSL, and never in a system call.
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
};

}  // namespace yoke::remote
