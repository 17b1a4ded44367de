// Addresses as users type them, and TCP sockets.
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "wire/system.hpp"

namespace yoke::remote {

inline constexpr std::uint16_t default_port = 7965;

struct address {
  std::string host;
  std::uint16_t port = default_port;

  /// Reads HOST, HOST:PORT, an IPv6 address or [IPV6]:PORT. Throws `link_error`.
  static address parse(std::string_view text);
  /// A form that `parse` reads.
  [[nodiscard]] std::string text() const;
};

/// One of the numeric addresses that a name stands for.
struct endpoint {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  [[nodiscard]] address numeric() const;
};

/// These throw `connection_error`. Sockets do not block, send at once and close on exec.
std::vector<endpoint> resolve(const address& where);
descriptor connect_to(const endpoint& where, const wait_limit& limit);
descriptor listen_on(const endpoint& where);

/// Empty, with `errno` set, if no connection can be taken now.
descriptor accept_from(const descriptor& listener, endpoint& peer);

endpoint local_endpoint(const descriptor& socket);

}  // namespace yoke::remote
