// A stream's writing and reading. The keeper is in stream_keeper.cpp.
#include "wire/stream.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace yoke::remote {
namespace {

using namespace std::chrono_literals;

constexpr auto short_spin = 50us;

// Waking a sleeping thread costs tens of microseconds. With cores to spare a reader spins through a local
// network's round trip, as CUDA does in its own waits; with few, spinning would keep the peer from running.
steady::duration longest_spin(bool lane) {
  const int cores = available_cores();
  if (lane) return cores >= 2 * stripe::most_lanes ? short_spin : 0us;
  if (cores >= 4) return 1500us;
  return cores >= 2 ? short_spin : 0us;
}

}  // namespace

stream::stream(stream_owner& owner, int number)
    : owner_(owner),
      number_(number),
      window_(window_of(number)),
      longest_spin_(longest_spin(is_lane())),
      outgoing_(window_, is_lane()),
      incoming_(window_),
      keeper_(background_thread("yoke-link", [this] { keep(); })) {}

stream::~stream() { keeper_.join(); }

void stream::throw_if_ended() const {
  if (owner_.ended.load(std::memory_order_acquire)) throw owner_.why_ended();
}

void stream::mark_broken() noexcept {
  broken_ = true;
  keeper_bell_.ring();
}

void stream::wake() const noexcept {
  keeper_bell_.ring();
  credit_bell_.ring();
}

void stream::write(std::span<const std::byte> bytes) {
  throw_if_ended();
  while (!bytes.empty()) {
    std::unique_lock lock(writing_);
    const std::uint64_t written = written_.load(std::memory_order_relaxed);
    const std::size_t room = window_ - (written - acknowledged_.load(std::memory_order_acquire));
    // Requests that are answered one by one then reuse a few lines of cache, and touch no new page.
    if (room == window_) outgoing_origin_.store(written, std::memory_order_relaxed);
    const std::size_t place = (written - outgoing_origin_.load(std::memory_order_relaxed)) & (window_ - 1);
    const std::size_t size = std::min({bytes.size(), room, window_ - place, frame_bytes});
    std::memcpy(outgoing_.data() + place, bytes.data(), size);
    written_.store(written + size, std::memory_order_release);
    const bool wake_keeper = std::exchange(keeper_dozes_, false);
    lock.unlock();

    if (wake_keeper) keeper_bell_.ring();
    bytes = bytes.subspan(size);
    if (size == 0) {
      await_credit();
    } else if (size == frame_bytes) {
      flush();  // While the bytes are in this core's cache.
    }
  }
}

void stream::flush() {
  throw_if_ended();
  const std::uint64_t written = written_;
  flushed_.store(written, std::memory_order_relaxed);
  if (sent_ != written) send_queued();
}

void stream::await_credit() {
  flush();
  for (steady::duration pause = 100us;; pause = std::min<steady::duration>(2 * pause, 10ms)) {
    std::shared_ptr<tls> watched;
    if (const std::unique_lock lock(receiving_, std::try_to_lock); lock) {
      if (receive_available() && !broken_) watched = connection_;
    }
    wants_credit_ = true;
    if (written_ - acknowledged_ < window_) break;
    throw_if_ended();
    // A reader rings if the credit comes while it is there, but not when it leaves.
    std::array<pollfd, 2> events{
        {{credit_bell_.get(), POLLIN, 0}, {watched ? watched->socket() : -1, POLLIN, 0}}};
    poll_for(events, watched ? 1s : pause);
    wants_credit_ = false;
    if (events[0].revents != 0) credit_bell_.clear();
  }
  wants_credit_ = false;
}

bool stream::owes_credit() const {
  const std::uint64_t credited = credited_;
  return consumed_ - credited >= window_ / 4;
}

// Never waits for the network: the keeper sends what the socket will not take now.
void stream::send_queued(bool heartbeat) {
  const std::lock_guard lock(sending_);
  if (!connection_ || broken_) return;
  try {
    // Ends at what was written by now, so that a busy writer cannot keep the keeper here.
    const std::uint64_t goal = written_;
    bool room = connection_->push();
    while (room && (sent_ < goal || heartbeat || owes_credit() || leaving_) && seal_frame(heartbeat)) {
      heartbeat = false;
      room = connection_->push();
    }
    if (socket_full_ == room) {
      socket_full_ = !room;
      if (!room) keeper_bell_.ring();
    }
  } catch (const connection_error&) {
    mark_broken();
  }
}

bool stream::seal_frame(bool heartbeat) {
  if (said_goodbye_) return false;
  const std::uint64_t sent = sent_.load(std::memory_order_relaxed);
  const std::size_t unsent = written_ - sent;  // First: if there is any, the origin stays.
  const std::size_t place = (sent - outgoing_origin_) & (window_ - 1);
  const std::size_t size = std::min({unsent, window_ - place, frame_bytes});
  frame header{frame_kind::data, static_cast<std::uint32_t>(size), consumed_};
  if (size == 0 && !heartbeat && leaving_) {
    header.kind = frame_kind::goodbye;
    said_goodbye_ = true;
  }
  // A small frame shares its record with the header.
  constexpr std::size_t small = 4096;
  std::array<std::byte, sizeof header + small> first;
  const std::size_t joined = size <= small ? size : 0;
  std::memcpy(first.data(), &header, sizeof header);
  std::memcpy(first.data() + sizeof header, outgoing_.data() + place, joined);
  connection_->seal({first.data(), sizeof header + joined});
  connection_->seal({outgoing_.data() + place + joined, size - joined});
  sent_.store(sent + size, std::memory_order_release);
  credited_.store(header.position, std::memory_order_release);
  return true;
}

void stream::read(std::span<std::byte> bytes) {
  std::unique_lock lock(receiving_);
  while (!bytes.empty()) {
    const std::uint64_t consumed = consumed_.load(std::memory_order_relaxed);
    if (!peer_left_ || consumed == received_) throw_if_ended();
    if (consumed == received_) {
      if (!receive_step(bytes)) await_step(bytes, lock);
      continue;
    }
    const std::size_t place = (consumed - incoming_origin_) & (window_ - 1);
    const std::size_t size = std::min({bytes.size(), std::size_t{received_ - consumed}, window_ - place});
    std::memcpy(bytes.data(), incoming_.data() + place, size);
    bytes = bytes.subspan(size);
    count_as_read(size);
  }
}

bool stream::is_readable() {
  const std::lock_guard lock(receiving_);
  receive_available();
  if (consumed_ != received_) return true;
  throw_if_ended();
  return false;
}

void stream::count_as_read(std::size_t size) {
  consumed_.store(consumed_.load(std::memory_order_relaxed) + size, std::memory_order_release);
  if (owes_credit() && !socket_full_) send_queued();
}

// Returns when something has arrived, or may have.
void stream::await_step(std::span<std::byte>& wanted, std::unique_lock<std::mutex>& lock) {
  if (!connection_ || broken_) {
    if (!owner_.ended) reconnected_.wait(lock);
    return;
  }
  const auto start = steady::now();
  bool arrived = false;
  while (spins_earned_ > 0 && !arrived && !broken_ && steady::now() - start < longest_spin_) {
    arrived = receive_step(wanted);
  }
  if (!arrived && !broken_) {
    pollfd event{connection_->socket(), POLLIN, 0};
    poll_for({&event, 1}, 1h);
  }
  if (steady::now() - start < longest_spin_) {
    spins_earned_ = std::min(spins_earned_ + 1, 8);
  } else if (spins_earned_ > 0) {
    // With few cores, the spin itself may be why the answer was late.
    spins_earned_ = longest_spin_ == short_spin && !is_lane() ? -64 : spins_earned_ - 1;
  }
}

// Takes a piece of a frame from the connection: straight into `wanted` if that saves a copy, or else into the
// ring. False if there was none.
bool stream::receive_step(std::span<std::byte>& wanted) {
  if (!connection_ || peer_left_) return false;
  try {
    std::size_t got = 0;
    if (payload_left_ == 0) {
      got = connection_->open(writable_bytes_of(header_).subspan(header_bytes_));
      header_bytes_ += got;
      if (header_bytes_ == sizeof header_) accept_frame();
      return got != 0;
    }
    const bool empty = received_ == consumed_.load(std::memory_order_relaxed);
    const bool direct = empty && wanted.size() >= std::min<std::size_t>(payload_left_, 4096);
    if (empty) incoming_origin_ = received_;  // A reader that keeps up uses only the ring's first pages.
    const std::size_t place = (received_ - incoming_origin_) & (window_ - 1);
    const std::span<std::byte> room = direct ? wanted : std::span(incoming_.data() + place, window_ - place);
    got = connection_->open(room.first(std::min(room.size(), payload_left_)));
    payload_left_ -= got;
    received_ += got;
    if (direct) {
      wanted = wanted.subspan(got);
      count_as_read(got);
    }
    return got != 0;
  } catch (const connection_error&) {
    mark_broken();
    return false;
  }
}

void stream::accept_frame() {
  header_bytes_ = 0;
  if (header_.kind == frame_kind::goodbye) {
    peer_left_ = true;
    owner_.end(owner_.dial ? "the server ended the session" : "the client left");
  } else if (header_.kind != frame_kind::data || header_.size > window_ - (received_ - consumed_) ||
             header_.position < acknowledged_ || header_.position > sent_) {
    owner_.end("it broke the protocol with an impossible frame");
    throw connection_error("impossible frame");
  } else {
    payload_left_ = header_.size;
    acknowledged_ = header_.position;
    if (wants_credit_ && written_ - header_.position < window_) credit_bell_.ring();
  }
}

// False if it left some, as it does so that a flood of empty frames cannot keep the caller here.
bool stream::receive_available() {
  std::span<std::byte> nothing;
  for (int steps = 0; steps < 16384; ++steps) {
    if (!receive_step(nothing)) return true;
  }
  return false;
}

}  // namespace yoke::remote
