// The thread that looks after one stream.
#include <sys/prctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <utility>

#include "wire/stream.hpp"

namespace yoke::remote {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

// While a writer is busy the keeper looks for bytes at each tick, so that writing needs no system call.
// It looks less often once the writer has flushed for itself many times in a row.
constexpr auto short_tick = 50us;
constexpr auto long_tick = 400us;
constexpr std::uint64_t flushes_before_long_ticks = 16;
constexpr auto ticks_after_a_write = 3ms;
constexpr auto idle_before_release = 2s;
// A worker whose client never turns up does not wait out the whole grace period.
constexpr auto first_connection_within = 5s;

// A client gives up on a connection that has been silent for this long, and makes another.
steady::duration longest_silence(steady::duration patience) {
  return std::clamp<steady::duration>(patience / 7, 500ms, 10s);
}

// Measures time, less most of any stretch in which this process was stopped: that says nothing of the peer.
class stopwatch {
 public:
  steady::duration lap(steady::duration expected) {
    const auto before = std::exchange(last_, steady::now());
    return std::min<steady::duration>(last_ - before, 2 * expected);
  }

 private:
  steady::time_point last_ = steady::now();
};

}  // namespace

void stream::announce(bool& milestone) {
  const std::lock_guard lock(news_);
  milestone = true;
  news_arrived_.notify_all();
}

void stream::offer(ticket next) {
  const std::lock_guard lock(news_);
  offer_ = std::move(next);
  offered_ = true;
  keeper_bell_.ring();
}

void stream::await_connection() {
  std::unique_lock lock(news_);
  news_arrived_.wait(lock, [&] { return was_connected_ || finished_; });
  if (!was_connected_) throw owner_.why_ended();
}

void stream::say_goodbye(steady::duration limit) {
  leaving_ = true;
  send_queued();  // On a busy machine the keeper may not run within the limit.
  keeper_bell_.ring();
  std::unique_lock lock(news_);
  news_arrived_.wait_for(lock, limit, [&] { return finished_; });
}

void stream::keep() noexcept {
  prctl(PR_SET_TIMERSLACK, 2000);
  // A worker's other streams are connected only when its client gets round to using them.
  const bool vital = owner_.dial || number_ == calls_stream;
  std::string trouble = "no answer";
  steady::duration pause{};
  try {
    while (!owner_.ended) {
      const steady::duration patience =
          was_connected_ || owner_.dial ? owner_.patience : steady::duration(first_connection_within);
      if (vouched_.exchange(false)) silence_ = {};
      if (vital && silence_ >= patience) {
        const auto seconds = std::chrono::round<std::chrono::seconds>(patience).count();
        throw link_error("out of reach for " + std::to_string(seconds) + " s (" + trouble + ')');
      }
      const wait_limit limit{steady::now() + (vital ? patience - silence_ : patience),
                             std::clamp<steady::duration>(patience / 3, 500ms, 4s), &keeper_bell_,
                             [this] { return owner_.ended || offered_; }};
      stopwatch watch;
      try {
        connect(limit);
      } catch (const connection_error& failure) {
        if (owner_.dial) {
          trouble = failure.what();
          pollfd event{-1, 0, 0};
          if (!owner_.ended) poll_for({&event, 1}, pause);
          pause = std::min<steady::duration>(2 * pause + 200us, 250ms);
        }
        silence_ += watch.lap(limit.each_wait);
        continue;
      }
      silence_ = pause = {};
      trouble = "no answer";
      announce(was_connected_);
      tend();
      disconnect();
      if (said_goodbye_) owner_.end("the link was closed");
    }
  } catch (const std::exception& failure) {
    owner_.end(failure.what());
  }
  disconnect();
  announce(finished_);
}

ticket stream::next_ticket(const wait_limit& limit) {
  if (owner_.dial) return owner_.dial(number_, !was_connected_, limit);
  if (!offered_) limit.wait(keeper_bell_.get(), POLLIN);
  keeper_bell_.clear();
  const std::lock_guard lock(news_);
  if (!offered_.exchange(false)) throw connection_error("no answer");
  return std::move(offer_);
}

void stream::connect(const wait_limit& limit) {
  ticket next = next_ticket(limit);
  auto made =
      std::make_shared<tls>(std::move(next.socket), owner_.dial ? role::client : role::server, next.key);
  made->handshake(limit);

  // With no connection, nothing else changes `received_` or `sent_`.
  const auto own_heartbeat = std::chrono::ceil<milliseconds>(longest_silence(owner_.patience) / 10);
  made->send(
      bytes_of(frame{frame_kind::resume, static_cast<std::uint32_t>(own_heartbeat.count()), received_}),
      limit);
  frame theirs;
  made->receive(writable_bytes_of(theirs), limit);
  if (theirs.kind != frame_kind::resume || theirs.position < acknowledged_ || theirs.position > sent_) {
    throw link_error("it broke the protocol by resuming at an impossible place");
  }
  heartbeat_ = std::clamp<milliseconds>(milliseconds(theirs.size), 50ms, own_heartbeat);

  const std::lock_guard receiving(receiving_);
  const std::lock_guard sending(sending_);
  connection_ = std::move(made);
  sent_ = theirs.position;
  header_bytes_ = payload_left_ = 0;
  broken_ = socket_full_ = false;
  reconnected_.notify_all();
  credit_bell_.ring();
}

void stream::disconnect() {
  if (connection_) shutdown(connection_->socket(), SHUT_RDWR);  // Wakes a reader, which then lets go.
  broken_ = true;
  const std::lock_guard receiving(receiving_);
  if (!owner_.ended) receive_available();
  const std::lock_guard sending(sending_);
  connection_.reset();
  reconnected_.notify_all();
}

// A writer that flushes may be half way through a request. Sending that half would cost a second packet, and
// put the writer to sleep on the lock, so it gets a moment to finish.
bool stream::left_unflushed(std::uint64_t written, bool flushed_lately) const {
  const auto end = steady::now() + (flushed_lately ? 8us : 0us);
  while (sent_ < written && flushed_ < written) {
    if (steady::now() >= end) return true;
  }
  return false;
}

// True if the next write is sure to ring the keeper's bell.
bool stream::may_doze(std::uint64_t seen) {
  const std::lock_guard lock(writing_);
  keeper_dozes_ = written_ == seen;
  return keeper_dozes_;
}

// Returns when the connection is of no more use.
void stream::tend() {
  stopwatch watch;
  steady::time_point next_heartbeat;  // At once: credit may have been lost with the last connection.
  steady::time_point last_write;
  steady::duration idle{};
  std::uint64_t written = written_;
  std::uint64_t flushed = flushed_;
  std::uint64_t flushes_in_a_row = 0;
  std::uint64_t moved = 0;
  std::uint64_t heard = 0;
  bool hung_up = false;
  bool shut = false;
  while (!owner_.ended && !broken_ && !offered_) {
    const auto now = steady::now();
    if (const std::uint64_t latest = written_; std::exchange(written, latest) != latest) last_write = now;
    const bool heartbeat = now >= next_heartbeat;
    const std::uint64_t flushed_before = std::exchange(flushed, flushed_);
    if (flushed != flushed_before) ++flushes_in_a_row;
    const bool unflushed = left_unflushed(written, flushes_in_a_row != 0);
    if (unflushed) flushes_in_a_row = 0;
    // Only after this has sent is a goodbye that another thread sealed sure to have been pushed.
    const bool leaving = leaving_;
    if (heartbeat || socket_full_ || leaving || unflushed) send_queued(heartbeat);
    if (leaving && said_goodbye_ && !socket_full_ && !std::exchange(shut, true))
      shutdown(connection_->socket(), SHUT_WR);
    if (heartbeat || hung_up) {
      if (const std::unique_lock lock(receiving_, std::try_to_lock); lock) receive_available();
    }
    if (heartbeat) {
      next_heartbeat = now + heartbeat_;
      const auto lap = watch.lap(heartbeat_);
      const std::uint64_t arrived = connection_->bytes_received();
      const bool alive = vouched_.exchange(false) || arrived != heard;
      heard = arrived;
      silence_ = alive ? steady::duration{} : silence_ + lap;
      if (silence_ >= (owner_.dial ? longest_silence(owner_.patience) : owner_.patience)) return;
      const std::uint64_t total = written + consumed_;
      idle = std::exchange(moved, total) == total ? idle + lap : steady::duration{};
      if (idle >= idle_before_release) release_memory();
    }

    // A transfer flushes its lanes itself.
    const bool ticking = !is_lane() && (now - last_write < ticks_after_a_write || !may_doze(written));
    const auto tick = flushes_in_a_row < flushes_before_long_ticks ? short_tick : long_tick;
    // Whoever polls a socket slows each packet on it, and a busy writer finds a hang-up itself.
    const bool watching = !hung_up && (socket_full_ || !ticking);
    const auto wanted = static_cast<short>(POLLRDHUP | (socket_full_ ? POLLOUT : 0));
    std::array<pollfd, 2> events{
        {{keeper_bell_.get(), POLLIN, 0}, {watching ? connection_->socket() : -1, wanted, 0}}};
    steady::duration timeout = next_heartbeat - now;
    if (hung_up) timeout = 1ms;  // A reader has yet to come to the end.
    poll_for(events, ticking ? tick : timeout);
    if (events[0].revents != 0) keeper_bell_.clear();
    hung_up = hung_up || (events[1].revents & ~POLLOUT) != 0;
  }
}

void stream::release_memory() {
  const std::uint64_t moved = written_ + consumed_;
  if (moved - released_at_ < frame_bytes) return;
  if (const std::lock_guard lock(writing_); acknowledged_ == written_) {
    outgoing_.release();
    released_at_ = moved;
  }
  if (const std::unique_lock lock(receiving_, std::try_to_lock); lock && received_ == consumed_) {
    incoming_.release();
  }
}

}  // namespace yoke::remote
