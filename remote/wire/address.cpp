#include "wire/address.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "wire/link.hpp"

namespace yoke::remote {
namespace {

void turn_on(const descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

descriptor tcp_socket(const endpoint& where) {
  descriptor made(socket(where.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!made) throw connection_error(error_text(errno));
  turn_on(made, IPPROTO_TCP, TCP_NODELAY);
  return made;
}

const sockaddr* raw(const endpoint& where) { return reinterpret_cast<const sockaddr*>(&where.storage); }

bool in_host_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
         std::string_view(".-_:%").find(c) != std::string_view::npos;
}

}  // namespace

address address::parse(std::string_view text) {
  const auto wrong = [&](const char* why) {
    return link_error('"' + std::string(text.substr(0, 300)) + "\" is not HOST or HOST:PORT: " + why);
  };
  std::string_view host = text;
  std::string_view rest;
  if (const auto closing = text.find(']'); text.starts_with('[') && closing != std::string_view::npos) {
    host = text.substr(1, closing - 1);
    rest = text.substr(closing + 1);
  } else if (std::ranges::count(text, ':') == 1) {
    host = text.substr(0, text.find(':'));
    rest = text.substr(host.size());
  }
  if (host.empty() || host.size() > 253 || !std::ranges::all_of(host, in_host_name) ||
      rest.starts_with(":/")) {
    throw wrong("the host must be a name or an IP address");
  }
  address parsed{std::string(host)};
  if (!rest.empty()) {
    const char* end = rest.data() + rest.size();
    const auto [stop, failure] = std::from_chars(rest.data() + 1, end, parsed.port);
    if (rest[0] != ':' || failure != std::errc{} || stop != end) throw wrong("the port must be 0 to 65535");
  }
  return parsed;
}

std::string address::text() const {
  return (host.find(':') == std::string::npos ? host : '[' + host + ']') + ':' + std::to_string(port);
}

address endpoint::numeric() const {
  std::array<char, NI_MAXHOST> host{"?"};
  getnameinfo(raw(*this), size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  // The port lies at the same place in both families.
  sockaddr_in common{};
  std::memcpy(&common, &storage, sizeof common);
  return {host.data(), ntohs(common.sin_port)};
}

std::vector<endpoint> resolve(const address& where) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  wanted.ai_flags = AI_NUMERICSERV;
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(where.host.c_str(), std::to_string(where.port).c_str(), &wanted, &found)) {
    throw connection_error(gai_strerror(code));
  }
  std::vector<endpoint> all;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    all.push_back({.size = each->ai_addrlen});
    std::memcpy(&all.back().storage, each->ai_addr, each->ai_addrlen);
  }
  freeaddrinfo(found);
  return all;
}

descriptor connect_to(const endpoint& where, const wait_limit& limit) {
  descriptor made = tcp_socket(where);
  int code = connect(made.get(), raw(where), where.size) == 0 ? 0 : errno;
  if (code == EINPROGRESS || code == EINTR) {
    limit.wait(made.get(), POLLOUT);
    socklen_t size = sizeof code;
    getsockopt(made.get(), SOL_SOCKET, SO_ERROR, &code, &size);
  }
  if (code != 0) throw connection_error(error_text(code));
  return made;
}

descriptor listen_on(const endpoint& where) {
  descriptor made = tcp_socket(where);
  turn_on(made, SOL_SOCKET, SO_REUSEADDR);
  if (bind(made.get(), raw(where), where.size) != 0 || listen(made.get(), SOMAXCONN) != 0) {
    throw connection_error(error_text(errno));
  }
  return made;
}

descriptor accept_from(const descriptor& listener, endpoint& peer) {
  descriptor taken(accept4(listener.get(), reinterpret_cast<sockaddr*>(&peer.storage), &peer.size,
                           SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (taken) turn_on(taken, IPPROTO_TCP, TCP_NODELAY);
  return taken;
}

endpoint local_endpoint(const descriptor& socket) {
  endpoint own;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&own.storage), &own.size);
  return own;
}

}  // namespace yoke::remote
