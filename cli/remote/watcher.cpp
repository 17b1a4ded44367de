#include "remote/watcher.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <list>

namespace yoke::cli {
namespace {

using namespace std::chrono_literals;
using remote::descriptor;
using remote::steady;

constexpr auto between_checks = 500ms;

struct line {
  descriptor socket;
  std::optional<remote::watched_session> told{};
};

bool has_closed(line& from, std::size_t servers) {
  remote::watched_session told;
  ssize_t got = 0;
  while ((got = recv(from.socket.get(), &told, sizeof told, 0)) > 0) {
    if (got == sizeof told && told.server < servers) from.told = told;
  }
  return got == 0 || errno != EAGAIN;
}

bool is_stopped(const line& from) {
  std::string facts;
  std::getline(std::ifstream("/proc/" + std::to_string(remote::local_peer(from.socket).pid) + "/stat"),
               facts);
  // The state follows the program's name, which may itself hold brackets.
  const std::string_view rest = std::string_view(facts).substr(facts.rfind(')') + 1);
  return rest.starts_with(" T") || rest.starts_with(" t");
}

void report(const line& from, remote::purpose news, const server_list& servers) {
  if (from.told) notify(*servers[from.told->server], {.wanted = news, .session = from.told->session});
}

void watch(int listener, int lifeline, const server_list& servers, const remote::lease_id& lease) {
  const bool leased = lease != remote::lease_id{};
  const auto report_lease = [&](remote::purpose news) {
    for (const auto& each : servers) notify(*each, {.wanted = news, .lease = lease});
  };
  auto next_renewal = steady::now() + remote::between_renewals;
  std::list<line> lines;
  steady::time_point next_check;
  while (lifeline >= 0 || !lines.empty()) {
    std::vector<pollfd> events{{lifeline, POLLIN, 0}, {listener, POLLIN, 0}};
    for (const line& each : lines) events.push_back({each.socket.get(), POLLIN, 0});
    remote::poll_for(events, lines.empty() && !leased ? 1h : between_checks);
    while (descriptor taken{accept4(listener, nullptr, nullptr, SOCK_NONBLOCK)}) {
      if (remote::local_peer(taken).uid == geteuid()) lines.push_back({std::move(taken)});
    }
    lines.remove_if([&](line& each) {
      const bool closed = has_closed(each, servers.size());
      if (closed) report(each, remote::purpose::end, servers);
      return closed;
    });
    if (events[0].revents != 0) {
      if (!lines.empty()) send(lifeline, "+", 1, MSG_NOSIGNAL);
      lifeline = -1;
    }
    if (steady::now() < next_check) continue;
    next_check = steady::now() + between_checks;
    for (const line& each : lines) {
      if (is_stopped(each)) report(each, remote::purpose::keep, servers);
    }
    if (!leased || steady::now() < next_renewal) continue;
    next_renewal = steady::now() + remote::between_renewals;
    report_lease(remote::purpose::renew);
  }
  if (leased) report_lease(remote::purpose::release);
}

// So that no pipe stays open for the watcher's sake.
void close_all_but(int one, int other) {
  const auto low = static_cast<unsigned>(std::min(one, other));
  const auto high = static_cast<unsigned>(std::max(one, other));
  for (unsigned each = 0; each < high; ++each) {
    if (each != low) close(static_cast<int>(each));
  }
  closefrom(static_cast<int>(high + 1));
}

}  // namespace

watcher::watcher(const server_list& servers, const remote::lease_id& lease) {
  std::array<unsigned char, 16> unique{};
  remote::randomise(unique);
  name_ = "yoke-run-" + remote::to_hex(unique);
  const sockaddr_un where = remote::watcher_address(name_);
  const descriptor listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  auto [mine, theirs] = remote::socket_pair(SOCK_STREAM);
  const bool listening = bind(listener.get(), reinterpret_cast<const sockaddr*>(&where), sizeof where) == 0 &&
                         listen(listener.get(), SOMAXCONN) == 0;
  process_ = listening ? fork() : -1;
  if (process_ < 0) throw std::runtime_error("cannot watch over the program: " + remote::error_text(errno));
  if (process_ == 0) {
    setsid();
    // A batch system ends a job by signalling each of its processes. This one must outlive the others.
    for (const int each : {SIGHUP, SIGINT, SIGTERM}) std::signal(each, SIG_IGN);
    close_all_but(listener.get(), theirs.get());
    [&]() noexcept { watch(listener.get(), theirs.get(), servers, lease); }();
    _exit(0);
  }
  lifeline_ = std::move(mine);
}

watcher::~watcher() {
  shutdown(lifeline_.get(), SHUT_WR);
  if (char stays = 0; recv(lifeline_.get(), &stays, 1, 0) == 0) waitpid(process_, nullptr, 0);
}

}  // namespace yoke::cli
