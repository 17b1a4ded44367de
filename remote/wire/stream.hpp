// One channel, carried by one connection after another.
//
// Written bytes stay in a ring until the peer has read them, so one count is both the acknowledgement and the
// credit, and whatever arrives has room. Writers send, and readers receive, on their own threads. A keeper
// thread does the rest: it flushes for writers that do not, exchanges heartbeats, and reconnects.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "wire/link.hpp"
#include "wire/protocol.hpp"
#include "wire/tls.hpp"

namespace yoke::remote {

/// A socket that leads to the peer, and the secret for its handshake.
struct ticket {
  descriptor socket;
  secret key{};
};

/// Connects a client's stream. `fresh` is true until that stream has been connected once. Throws
/// `connection_error` if another try may work, and `link_error` if none will.
using dialer = std::function<ticket(int stream, bool fresh, const wait_limit& limit)>;

/// What a stream needs of its link.
class stream_owner {
 public:
  virtual ~stream_owner() = default;

  /// Ends the link, unless it has ended.
  virtual void end(const std::string& cause) noexcept = 0;
  /// Only once `ended` is set.
  [[nodiscard]] virtual link_error why_ended() const = 0;

  std::atomic<bool> ended = false;
  dialer dial;                  ///< Empty in a worker, which is offered its connections.
  steady::duration patience{};  ///< How long the peer may be out of reach.
};

class stream final : public channel {
 public:
  stream(stream_owner& owner, int number);
  /// The link must have ended.
  ~stream() override;

  void write(std::span<const std::byte> bytes) override;
  void flush() override;
  void read(std::span<std::byte> bytes) override;
  bool is_readable() override;

  /// Replaces the connection, in a worker.
  void offer(ticket next);
  /// Counts as a sign of life from the peer.
  void vouch() { vouched_ = true; }
  /// Returns once the stream has been connected, or throws.
  void await_connection();
  /// Sends what is queued and a goodbye, and waits up to `limit` for the peer to hang up.
  void say_goodbye(steady::duration limit);
  /// Makes the stream notice that the link has ended.
  void wake() const noexcept;

 private:
  static constexpr std::size_t frame_bytes = 128 << 10;

  [[nodiscard]] bool is_lane() const { return number_ >= first_upload_stream; }
  [[nodiscard]] bool owes_credit() const;
  void throw_if_ended() const;
  void mark_broken() noexcept;

  void await_credit();
  void send_queued(bool heartbeat = false);
  bool seal_frame(bool heartbeat);

  bool receive_step(std::span<std::byte>& wanted);
  void accept_frame();
  bool receive_available();
  void await_step(std::span<std::byte>& wanted, std::unique_lock<std::mutex>& lock);
  void count_as_read(std::size_t size);

  void keep() noexcept;
  ticket next_ticket(const wait_limit& limit);
  void connect(const wait_limit& limit);
  void tend();
  bool left_unflushed(std::uint64_t written, bool flushed_lately) const;
  bool may_doze(std::uint64_t seen);
  void release_memory();
  void disconnect();
  void announce(bool& milestone);

  stream_owner& owner_;
  const int number_;
  const std::size_t window_;
  const steady::duration longest_spin_;
  bell keeper_bell_;
  bell credit_bell_;

  // Counts of bytes since the link began. acknowledged <= sent <= written, and consumed <= received.
  // The locks are taken in the order receiving, sending.
  alignas(64) std::mutex writing_;
  pages outgoing_;
  std::atomic<std::uint64_t> written_ = 0;
  /// The count that lies at the start of `outgoing_`. It moves only while everything is acknowledged.
  std::atomic<std::uint64_t> outgoing_origin_ = 0;
  bool keeper_dozes_ = false;

  alignas(64) std::mutex sending_;
  std::atomic<std::uint64_t> sent_ = 0;
  std::atomic<std::uint64_t> flushed_ = 0;   ///< What had been written at the last `flush`.
  std::atomic<std::uint64_t> credited_ = 0;  ///< The last `consumed_` that the peer was told.
  std::atomic<bool> socket_full_ = false;
  std::atomic<bool> said_goodbye_ = false;

  /// A reader holds this even while it sleeps, so that nobody takes its bytes from the socket unnoticed.
  alignas(64) std::mutex receiving_;
  std::condition_variable reconnected_;
  pages incoming_;
  std::uint64_t received_ = 0;
  std::uint64_t incoming_origin_ = 0;  ///< The count that lies at the start of `incoming_`.
  std::atomic<std::uint64_t> consumed_ = 0;
  std::atomic<std::uint64_t> acknowledged_ = 0;
  frame header_;
  std::size_t header_bytes_ = 0;
  std::size_t payload_left_ = 0;
  int spins_earned_ = 1;
  bool peer_left_ = false;

  /// Only the keeper changes it, under both locks.
  alignas(64) std::shared_ptr<tls> connection_;
  std::atomic<bool> broken_ = false;
  std::atomic<bool> wants_credit_ = false;
  std::atomic<bool> leaving_ = false;
  std::atomic<bool> offered_ = false;
  std::atomic<bool> vouched_ = false;

  std::mutex news_;
  std::condition_variable news_arrived_;
  ticket offer_;
  bool was_connected_ = false;
  bool finished_ = false;

  // The keeper's own.
  steady::duration heartbeat_{};
  steady::duration silence_{};
  std::uint64_t released_at_ = 0;
  std::thread keeper_;
};

}  // namespace yoke::remote
