#include "remote/watcher.hpp"

#include <sys/socket.h>

#include <list>

namespace yoke::cli {

using remote::descriptor;

watcher::watcher(std::vector<std::shared_ptr<remote::server>> servers)
    : servers_(std::move(servers)),
      listener_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  std::array<unsigned char, 16> unique{};
  remote::randomise(unique);
  name_ = "yoke-run-" + remote::to_hex(unique);
  const sockaddr_un where = remote::watcher_address(name_);
  if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&where), sizeof where) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0) {
    throw std::runtime_error("cannot make a local socket: " + remote::error_text(errno));
  }
  thread_ = remote::background_thread("yoke-watcher", [this] { watch(); });
}

watcher::~watcher() {
  stop_.ring();
  thread_.join();
}

void watcher::watch() {
  std::list<line> lines;
  for (bool stopping = false; !stopping;) {
    std::vector<pollfd> events{{stop_.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}};
    for (const line& each : lines) events.push_back({each.socket.get(), POLLIN, 0});
    remote::poll_for(events, std::chrono::hours(1));
    stopping = events[0].revents != 0;
    while (descriptor taken{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
      if (remote::is_same_user(taken)) lines.push_back({std::move(taken)});
    }
    lines.remove_if([&](line& each) { return has_closed(each); });
  }
}

bool watcher::has_closed(line& from) {
  remote::watched_session told;
  ssize_t got = 0;
  while ((got = recv(from.socket.get(), &told, sizeof told, 0)) > 0) {
    if (got == sizeof told && told.server < servers_.size()) from.told = told;
  }
  if (got < 0 && errno == EAGAIN) return false;
  try {
    if (from.told) {
      servers_[from.told->server]->ask({.wanted = remote::purpose::end, .session = from.told->session},
                                       std::chrono::seconds(2));
    }
  } catch (const remote::link_error&) {
    return true;  // The server frees the session when its grace period is over.
  }
  return true;
}

}  // namespace yoke::cli
