#include "wire/server.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <future>

#include "protocol_hash.hpp"
#include "wire/connect.hpp"

namespace yoke::remote {
namespace {

using namespace std::chrono_literals;

struct unreachable : connection_error {
  using connection_error::connection_error;
};

// A name server can take far longer than any limit here, and the look-up cannot be interrupted.
std::vector<endpoint> resolve_within(const address& where, steady::time_point deadline) {
  const auto task =
      std::make_shared<std::packaged_task<std::vector<endpoint>()>>([=] { return resolve(where); });
  auto found = task->get_future();
  background_thread("yoke-resolve", [task] { (*task)(); }).detach();
  if (found.wait_until(deadline) != std::future_status::ready)
    throw connection_error("no name server answers");
  return found.get();
}

// Without a watcher, a killed process only keeps its GPU memory until the server's grace period is over.
descriptor tell_watcher(const watched_session& told) {
  const char* name = std::getenv(watcher_variable);
  if (name == nullptr) return {};
  descriptor line(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const sockaddr_un where = watcher_address(name);
  if (connect(line.get(), reinterpret_cast<const sockaddr*>(&where), sizeof where) != 0 ||
      local_peer(line).uid != geteuid()) {
    return {};
  }
  send(line.get(), &told, sizeof told, MSG_NOSIGNAL);
  return line;
}

steady::duration patience_from_environment() {
  const char* value = std::getenv(patience_variable);
  if (value == nullptr) return default_patience;
  const std::string_view text = value;
  int seconds = 0;
  if (std::from_chars(text.begin(), text.end(), seconds).ptr != text.end() || seconds < 1) {
    throw link_error(std::string(patience_variable) + " must be a whole number of seconds");
  }
  return std::chrono::seconds(seconds);
}

session_terms terms_from_environment(const std::string& server) {
  session_terms terms;
  if (const char* lease = std::getenv(lease_variable); lease != nullptr && !from_hex(lease, terms.lease)) {
    throw link_error(std::string(lease_variable) + " is not as `yoke run` set it");
  }
  if (const char* interface = std::getenv(ucx_variable)) terms.ucx = interface;
  terms.use->on_failure = [server](const std::string& cause) {
    std::fprintf(stderr, "yoke: %s: UCX failed (%s); copies go over TLS from now on\n", server.c_str(),
                 cause.c_str());
  };
  if (std::getenv(stats_variable) != nullptr) {
    terms.use->on_close = [server](std::uint64_t bytes) {
      std::fprintf(stderr, "yoke: %s: %s bytes went over UCX\n", server.c_str(),
                   std::to_string(bytes).c_str());
    };
  }
  return terms;
}

}  // namespace

std::uint64_t protocol_version() { return YOKE_PROTOCOL_HASH; }

sockaddr_un watcher_address(const std::string& name) {
  sockaddr_un where{AF_UNIX, {}};
  name.copy(where.sun_path + 1, sizeof where.sun_path - 1);
  return where;
}

ucred local_peer(const descriptor& socket) {
  ucred peer{-1, ~0U, ~0U};
  socklen_t size = sizeof peer;
  getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

std::string printable(std::span<const char> text) {
  std::string safe(text.begin(), std::ranges::find(text, '\0'));
  std::ranges::replace_if(safe, [](char c) { return c < ' ' || c > '~'; }, '?');
  return safe;
}

descriptor server::reach(const wait_limit& limit) {
  try {
    std::unique_lock lock(mutex_);
    if (endpoints_.empty()) endpoints_ = resolve_within(where_, limit.deadline);
    std::vector<endpoint> choices = endpoints_;
    lock.unlock();
    // An address that never answers must leave time for the others.
    wait_limit share = limit;
    share.each_wait = std::min(limit.each_wait, limit.deadline - steady::now()) / std::ssize(choices);
    for (auto choice = choices.begin();; ++choice) {
      try {
        descriptor made = connect_to(*choice, share);
        std::iter_swap(choices.begin(), choice);
        lock.lock();
        endpoints_ = choices;
        return made;
      } catch (const connection_error&) {
        if (choice + 1 == choices.end()) throw;
      }
    }
  } catch (const connection_error& failure) {
    // A reset shows that something did listen.
    if (failure.what() == error_text(ECONNRESET)) throw;
    const bool refused = failure.what() == error_text(ECONNREFUSED);
    throw unreachable(
        std::string("cannot connect: ") + failure.what() +
        (refused ? "; is `yoke serve` running there, with a --listen that this machine reaches?" : ""));
  }
}

ticket server::greet(const request& asked, const wait_limit& limit, reply& answer) {
  tls greeting(reach(limit), role::client, key_);
  greeting.handshake(limit);
  greeting.send(bytes_of(asked), limit);
  greeting.receive(writable_bytes_of(answer), limit);
  if (answer.accepted != 1) throw link_error(printable(answer.text));
  return {greeting.take_socket(), greeting.derive_secret()};
}

reply server::ask(const request& asked, steady::duration limit) {
  const wait_limit waiting{steady::now() + limit};
  try {
    for (steady::duration pause = 200us;; pause = std::min<steady::duration>(2 * pause, 100ms)) {
      try {
        reply answer;
        greet(asked, waiting, answer);
        return answer;
      } catch (const unreachable&) {
        throw;
      } catch (const handshake_error&) {
        throw;
      } catch (const connection_error&) {
        if (steady::now() + 2 * pause >= waiting.deadline) throw;
        std::this_thread::sleep_for(pause);
      }
    }
  } catch (const std::runtime_error& failure) {
    throw link_error(name() + ": " + failure.what());
  }
}

std::unique_ptr<link> server::open(purpose wanted, const session_id& session, steady::duration patience,
                                   const session_terms& terms, descriptor held) {
  const auto both_have_ucx = std::make_shared<std::atomic<bool>>();
  const auto dial = [self = shared_from_this(), wanted, session, terms, both_have_ucx,
                     kept = std::make_shared<descriptor>(std::move(held))](int stream, bool fresh,
                                                                           const wait_limit& limit) {
    const bool opening = fresh && stream == calls_stream;
    const request asked{.wanted = opening ? wanted : purpose::join,
                        .stream = static_cast<std::uint8_t>(stream),
                        .ucx = !terms.ucx.empty(),
                        .session = session,
                        .lease = terms.lease};
    try {
      reply answer;
      ticket made = self->greet(asked, limit, answer);
      if (opening) *both_have_ucx = asked.ucx != 0 && answer.ucx != 0;
      return made;
    } catch (const handshake_error& failure) {
      // Later on, whoever answers without the key must not be able to end the session.
      if (opening) throw link_error(failure.what());
      throw;
    }
  };
  std::unique_ptr<link> made = make_client_link(name(), dial, patience);
  return *both_have_ucx ? with_ucx(std::move(made), terms.ucx, terms.use) : std::move(made);
}

std::vector<std::unique_ptr<link>> connect_from_environment() {
  const char* list = std::getenv(servers_variable);
  const char* key_file = std::getenv(key_file_variable);
  if (list == nullptr || key_file == nullptr) {
    throw link_error("no server is named: start the program with `yoke run --server HOST -- PROGRAM`");
  }
  const secret key = read_key(key_file);
  const steady::duration patience = patience_from_environment();
  std::vector<std::unique_ptr<link>> links;
  for (std::string_view rest = list; !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(item.size() + 1, rest.size()));
    watched_session told{static_cast<std::uint32_t>(links.size())};
    randomise(told.session);
    const auto there = std::make_shared<server>(address::parse(item), key);
    links.push_back(there->open(purpose::open, told.session, patience, terms_from_environment(there->name()),
                                tell_watcher(told)));
  }
  return links;
}

}  // namespace yoke::remote
