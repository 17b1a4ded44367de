#include "relay.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <list>
#include <mutex>
#include <numeric>
#include <random>
#include <vector>

#include "wire/address.hpp"
#include "wire/tls.hpp"

namespace yoke::testing {
namespace {

using namespace std::chrono_literals;
using namespace remote;  // NOLINT(google-build-using-namespace)

constexpr std::uint64_t never = std::numeric_limits<std::uint64_t>::max();

endpoint loopback(int port) { return resolve({"127.0.0.1", static_cast<std::uint16_t>(port)}).front(); }

// One direction of the simulated link.
class wire {
 public:
  // When bytes that are handed over now come out at the far end.
  steady::time_point arrival(std::size_t size, const relay_settings& settings) {
    if (settings.bytes_a_second == 0) return steady::now() + settings.delay;
    const std::chrono::duration<double> takes(static_cast<double>(size) / settings.bytes_a_second);
    const std::lock_guard lock(mutex_);
    free_at_ = std::max(free_at_, steady::now()) + std::chrono::duration_cast<steady::duration>(takes);
    return free_at_ + settings.delay;
  }

 private:
  std::mutex mutex_;
  steady::time_point free_at_;
};

struct connection {
  std::array<descriptor, 2> ends;
  std::atomic<bool> silent = false;
  std::atomic<bool> closed = false;
  std::atomic<int> finished = 0;
  std::array<std::jthread, 2> threads;

  void close() {
    closed = true;
    for (const descriptor& each : ends) shutdown(each.get(), SHUT_RDWR);
  }
};

// Carries one direction of a connection, through a ring that holds what is on its way.
class pump {
 public:
  pump(connection& both, std::size_t way, wire& link, const relay_settings& settings)
      : both_(both),
        from_(both.ends[way].get()),
        to_(both.ends[1 - way].get()),
        link_(link),
        settings_(settings) {}

  // True if it stopped because `limit` bytes have gone through.
  bool run(std::uint64_t limit) {
    prctl(PR_SET_TIMERSLACK, 1000);
    // Sleeps overshoot, and so does waking for new bytes, so with cores to spare it spins for small messages.
    const bool precise = settings_.delay != 0ns && available_cores() >= 8;
    steady::time_point spin_until;
    while (!both_.closed && (open_ || sent_ != taken_) && sent_ != limit) {
      const std::size_t got = take(limit);
      const bool full = deliver();
      const auto now = steady::now();
      if (got != 0) {
        spin_until = precise && taken_ - sent_ < 4096 ? now + 2 * settings_.delay + 300us : now;
        continue;
      }
      if (now < spin_until) continue;
      const bool wants_more = open_ && taken_ != limit && taken_ - sent_ < ring_.size();
      std::array<pollfd, 2> events{{{wants_more ? from_ : -1, POLLIN, 0}, {full ? to_ : -1, POLLOUT, 0}}};
      if (!wants_more && sent_ == taken_) break;
      poll_for(events,
               full || due_.empty() ? 100ms : std::min<steady::duration>(due_.front().time - now, 100ms));
    }
    if (!both_.silent && sent_ != limit) shutdown(to_, SHUT_WR);
    return sent_ == limit;
  }

 private:
  struct batch {
    std::uint64_t end;
    steady::time_point time;
  };

  std::size_t take(std::uint64_t limit) {
    if (sent_ == taken_) origin_ = taken_;
    const std::size_t place = (taken_ - origin_) % ring_.size();
    const auto room = std::min<std::uint64_t>(
        {ring_.size() - (taken_ - sent_), ring_.size() - place, limit - taken_, ring_.size() / 8, 256 << 10});
    if (!open_ || room == 0) return 0;
    const ssize_t got = recv(from_, ring_.data() + place, room, 0);
    if (got <= 0) {
      open_ = got < 0 && errno == EAGAIN;
      return 0;
    }
    const auto size = static_cast<std::size_t>(got);
    taken_ += size;
    due_.push_back({taken_, link_.arrival(size, settings_)});
    return size;
  }

  // True if the far socket is full.
  bool deliver() {
    while (!due_.empty() && due_.front().time <= steady::now()) {
      const std::size_t size = due_.front().end - sent_;
      const ssize_t put =
          both_.silent ? static_cast<ssize_t>(size)
                       : send(to_, ring_.data() + (sent_ - origin_) % ring_.size(), size, MSG_NOSIGNAL);
      if (put < 0) {
        if (errno != EAGAIN) both_.close();
        return true;
      }
      sent_ += static_cast<std::size_t>(put);
      if (sent_ == due_.front().end) due_.pop_front();
    }
    return false;
  }

  // A capped link queues 10 ms of data for each connection, as a switch might.
  static std::size_t ring_size(const relay_settings& settings) {
    if (settings.bytes_a_second == 0) return 8 << 20;
    const double held =
        settings.bytes_a_second * std::chrono::duration<double>(settings.delay + 10ms).count();
    return static_cast<std::size_t>(std::clamp(held, 16e3, 64e6));
  }

  connection& both_;
  int from_;
  int to_;
  wire& link_;
  const relay_settings& settings_;
  pages ring_{ring_size(settings_)};
  std::deque<batch> due_;
  std::uint64_t taken_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t origin_ = 0;
  bool open_ = true;
};

double median_round_trip(const relay_settings& settings, bool spin) {
  const descriptor listener = listen_on(loopback(0));
  int port = local_endpoint(listener).numeric().port;
  std::unique_ptr<relay> between;
  if (settings.delay != 0ns || settings.bytes_a_second != 0) {
    between = std::make_unique<relay>(port, settings);
    port = between->port();
  }
  const wait_limit limit{steady::now() + 1min};
  const secret key{1};
  tls client(connect_to(loopback(port), limit), role::client, key);
  limit.wait(listener.get(), POLLIN);
  endpoint peer;
  tls server(accept_from(listener, peer), role::server, key);

  const auto receive = [&](tls& end) {
    std::uint64_t word = 0;
    while (end.open(writable_bytes_of(word)) == 0) {
      if (!spin) limit.wait(end.socket(), POLLIN);
    }
    return word;
  };
  const std::jthread echo([&] {
    server.handshake(limit);
    for (std::uint64_t word = 1; word != 0; server.send(bytes_of(word), limit)) word = receive(server);
  });
  client.handshake(limit);
  std::vector<steady::duration> times;
  const auto end = steady::now() + 150ms;
  for (std::uint64_t more = 1; more != 0; more = receive(client)) {
    times.push_back(steady::now().time_since_epoch());
    client.send(bytes_of(std::uint64_t{times.size() < 10 || steady::now() < end}), limit);
  }
  std::adjacent_difference(times.begin(), times.end(), times.begin());
  std::ranges::sort(times);
  return std::chrono::duration<double>(times[times.size() / 2]).count();
}

}  // namespace

struct relay::state {
  state(int target_port, const relay_settings& chosen) : target(loopback(target_port)), settings(chosen) {}

  ~state() {
    stop.ring();
    acceptor.join();
    for (connection& each : connections) each.close();
  }

  void accept_all() {
    while (true) {
      std::array<pollfd, 2> events{{{stop.get(), POLLIN, 0}, {listener.get(), POLLIN, 0}}};
      poll_for(events, 1h);
      if (events[0].revents != 0) return;
      endpoint peer;
      try {
        if (descriptor near = accept_from(listener, peer)) add(std::move(near));
      } catch (const connection_error&) {
        continue;  // With no server there, the client finds its connection closed.
      }
    }
  }

  void add(descriptor near) {
    const std::lock_guard lock(mutex);
    connections.remove_if([](const connection& each) { return each.finished == 2; });
    descriptor far = silent ? descriptor() : connect_to(target, {steady::now() + 10s});
    connection& made = connections.emplace_back();
    made.ends = {std::move(near), std::move(far)};
    made.silent = silent;
    for (const std::size_t way : {0, 1}) {
      // One in eight falls among the first bytes, where the handshakes are.
      const std::uint64_t range = random() % 8 == 0 ? 1500 : 2 * settings.mean_bytes_between_cuts;
      const std::uint64_t limit = cuts_made < settings.cuts ? random() % (range + 1) : never;
      made.threads[way] = std::jthread([this, &made, way, limit] {
        pump flow(made, way, wires[way], settings);
        if (flow.run(limit)) {
          if (cuts_made++ < settings.cuts) {
            made.close();
          } else {
            flow.run(never);
          }
        }
        ++made.finished;
      });
    }
  }

  endpoint target;
  relay_settings settings;
  descriptor listener = listen_on(loopback(0));
  std::mt19937_64 random{settings.seed};
  std::atomic<int> cuts_made = 0;
  std::array<wire, 2> wires;
  std::mutex mutex;
  bool silent = false;
  std::list<connection> connections;
  bell stop;
  std::thread acceptor{[this] { accept_all(); }};
};

relay::relay(int target_port, const relay_settings& settings)
    : state_(std::make_unique<state>(target_port, settings)) {}

relay::~relay() = default;

int relay::port() const { return local_endpoint(state_->listener).numeric().port; }

int relay::cuts_made() const { return std::min(state_->cuts_made.load(), state_->settings.cuts); }

void relay::black_hole(bool on) {
  const std::lock_guard lock(state_->mutex);
  state_->silent = on;
  for (connection& each : state_->connections) each.silent = each.silent || on;
}

void relay::cut_all() {
  const std::lock_guard lock(state_->mutex);
  for (connection& each : state_->connections) each.close();
}

double tls_round_trip(const relay_settings& settings) {
  const double sleeping = median_round_trip(settings, false);
  return available_cores() >= 4 ? std::min(sleeping, median_round_trip(settings, true)) : sleeping;
}

}  // namespace yoke::testing
