#include "server/supervisor.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <vector>

#include "server/metrics.hpp"
#include "wire/address.hpp"

namespace yoke::remote {
namespace {

using namespace std::chrono_literals;

// What connections may cost before they have shown the key and made their request.
constexpr std::size_t most_callers = 512;
constexpr std::uint64_t most_bytes = 16 << 10;
constexpr auto most_time = 4s;

struct caller {
  caller(descriptor socket, address from, const secret& key)
      : peer(std::move(from)), connection(std::move(socket), role::server, key) {}

  address peer;
  tls connection;
  steady::time_point deadline = steady::now() + most_time;
  request asked;
  std::size_t asked_bytes = 0;
};

class supervisor {
 public:
  supervisor(const descriptor& listener, const descriptor& signals, const secret& key, workers& all,
             const descriptor& metrics)
      : listener_(listener), signals_(signals), key_(key), workers_(all), scrapes_(metrics) {}

  void run() {
    while (!stopping_ && !workers_.drained()) {
      const bool accepting = steady::now() >= accept_again_;
      std::vector<pollfd> events{{signals_.get(), POLLIN, 0}, {accepting ? listener_.get() : -1, POLLIN, 0}};
      for (const caller& each : callers_) events.push_back({each.connection.socket(), POLLIN, 0});
      events.push_back({workers_.surveys().socket(), POLLIN, 0});
      auto wake = std::min(
          {accepting ? steady::now() + 1h : accept_again_, workers_.next_tending(), scrapes_.watch(events)});
      if (!callers_.empty()) wake = std::min(wake, callers_.front().deadline);
      poll_for(events, wake - steady::now());

      if (events[0].revents != 0) take_signals();
      workers_.tend();
      const auto now = steady::now();
      auto event = events.begin() + 2;
      for (auto each = callers_.begin(); each != callers_.end(); ++event) {
        const bool done = (event->revents != 0 && advance(*each)) || now >= each->deadline;
        each = done ? callers_.erase(each) : std::next(each);
      }
      if (events[1].revents != 0) take_callers();
      scrapes_.serve(workers_, all_refusals_);
    }
  }

 private:
  void take_signals() {
    for (signalfd_siginfo got{}; read(signals_.get(), &got, sizeof got) == sizeof got;) {
      if (got.ssi_signo == SIGCHLD) continue;
      stopping_ = stopping_ || got.ssi_signo == SIGINT || draining_;
      draining_ = true;
      workers_.drain();
      if (!stopping_ && workers_.clients() > 0) {
        log_line("draining, with clients left: " + std::to_string(workers_.clients()));
      }
    }
    workers_.reap();
  }

  // A few at a time, so that a flood of new connections cannot starve the handshakes under way.
  void take_callers() {
    for (int taken = 0; taken < 32; ++taken) {
      endpoint peer;
      descriptor socket = accept_from(listener_, peer);
      if (!socket) {
        if (errno != EAGAIN && errno != ECONNABORTED) accept_again_ = steady::now() + 50ms;
        return;
      }
      if (callers_.size() == most_callers) make_room();
      try {
        callers_.emplace_back(std::move(socket), peer.numeric(), key_);
      } catch (const std::runtime_error& failure) {
        log_refusal(peer.numeric(), failure.what());
      }
    }
  }

  // The host with the most connections loses its oldest, so one host cannot shut out another.
  void make_room() {
    std::map<std::string_view, int> counts;
    for (const caller& each : callers_) ++counts[each.peer.host];
    const std::string_view busiest =
        std::ranges::max_element(counts, {}, &decltype(counts)::value_type::second)->first;
    callers_.erase(
        std::ranges::find_if(callers_, [&](const caller& each) { return each.peer.host == busiest; }));
  }

  // True when the supervisor is done with it. What it sends is so short that a new socket always has room.
  bool advance(caller& from) {
    try {
      std::size_t got = from.connection.try_handshake() ? 1 : 0;
      while (got != 0 && from.asked_bytes < sizeof from.asked) {
        got = from.connection.open(writable_bytes_of(from.asked).subspan(from.asked_bytes));
        from.asked_bytes += got;
      }
      if (from.connection.bytes_received() > most_bytes) throw handshake_error("it sent too much");
      if (from.asked_bytes < sizeof from.asked) return false;

      const reply answer = workers_.answer(from.asked, from.peer.text());
      from.connection.seal(bytes_of(answer));
      if (answer.accepted == 0 && from.asked.wanted != purpose::join) {
        log_refusal(from.peer, {answer.text.data(), answer.text.size()});
      }
      if (from.connection.push() && answer.accepted != 0) {
        workers_.hand_over(from.asked, {from.connection.take_socket(), from.connection.derive_secret()});
      }
    } catch (const handshake_error& failure) {
      log_refusal(from.peer, failure.what());
    } catch (const connection_error&) {
      return true;  // It hung up, which needs no word.
    }
    return true;
  }

  // Strangers must not be able to fill the disk.
  void log_refusal(const address& peer, std::string_view why) {
    constexpr int most_a_minute = 20;
    ++all_refusals_;
    if (const auto now = steady::now(); now >= minute_ends_) {
      minute_ends_ = now + 1min;
      refusals_ = 0;
    }
    if (refusals_ == most_a_minute) return;
    log_line("refused " + peer.text() + ": " + std::string(why.substr(0, why.find('\0'))) +
             (++refusals_ == most_a_minute ? " (no more refusals are logged this minute)" : ""));
  }

  const descriptor& listener_;
  const descriptor& signals_;
  const secret& key_;
  workers& workers_;
  scrapes scrapes_;
  std::list<caller> callers_;  ///< Oldest first.
  bool draining_ = false;
  bool stopping_ = false;
  steady::time_point accept_again_;
  steady::time_point minute_ends_;
  int refusals_ = 0;
  std::uint64_t all_refusals_ = 0;
};

}  // namespace

descriptor hold_signals() {
  sigset_t held;
  sigemptyset(&held);
  for (const int each : {SIGTERM, SIGINT, SIGCHLD}) sigaddset(&held, each);
  sigprocmask(SIG_BLOCK, &held, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);  // Whoever reads the log may go away.
  descriptor signals(signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals) throw link_error("cannot wait for signals: " + error_text(errno));
  return signals;
}

void supervise(const descriptor& listener, const descriptor& signals, const secret& key, workers& all,
               const descriptor& metrics) {
  supervisor(listener, signals, key, all, metrics).run();
}

}  // namespace yoke::remote
