// A server, as its clients see it.
#pragma once

#include <sys/un.h>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "wire/address.hpp"
#include "wire/session.hpp"
#include "wire/ucx_link.hpp"

namespace yoke::remote {

/// What `yoke run` tells its program.
inline constexpr const char* servers_variable = "YOKE_REMOTE_SERVERS";    ///< Addresses, with commas between.
inline constexpr const char* key_file_variable = "YOKE_REMOTE_KEY_FILE";  ///< An absolute path.
inline constexpr const char* patience_variable = "YOKE_REMOTE_PATIENCE";  ///< Whole seconds. Optional.
inline constexpr const char* watcher_variable = "YOKE_REMOTE_WATCHER";    ///< An abstract socket. Optional.
inline constexpr const char* lease_variable = "YOKE_REMOTE_LEASE";        ///< In hex. Optional.
inline constexpr const char* ucx_variable = "YOKE_REMOTE_UCX";            ///< An interface. Optional.
inline constexpr const char* stats_variable = "YOKE_REMOTE_STATS";        ///< Optional.

/// With the zero that ends it.
inline constexpr std::size_t most_interface_bytes = 128;

/// A process sends this to the watcher for each session, on a connection that then lasts as long as its link.
struct watched_session {
  std::uint32_t server = 0;  ///< Its place in the list.
  session_id session{};
};

sockaddr_un watcher_address(const std::string& name);

/// Who made the other end of a local socket. Its ids are -1 if that is unknown.
ucred local_peer(const descriptor& socket);

/// `text` up to its first zero, with anything that could steer a terminal replaced.
std::string printable(std::span<const char> text);

/// What a client brings to a new session.
struct session_terms {
  lease_id lease{};
  std::string ucx{};  ///< This end's interface, which is used if the server has one too.
  std::shared_ptr<ucx_use> use = std::make_shared<ucx_use>();
};

/// Any thread may use it.
class server : public std::enable_shared_from_this<server> {
 public:
  server(address where, const secret& key) : where_(std::move(where)), key_(key) {}

  /// Sends a request that needs no worker, trying again after cuts. Throws `link_error` within `limit`, and
  /// at once if nothing listens.
  reply ask(const request& asked, steady::duration limit);

  /// Starts a worker, for `purpose::open` or `purpose::inspect`. The link keeps `held` while it lives.
  std::unique_ptr<link> open(purpose wanted, const session_id& session, steady::duration patience,
                             const session_terms& terms = {}, descriptor held = {});

  /// One try at a request. Throws `link_error` if it is refused, and otherwise `connection_error`.
  ticket greet(const request& asked, const wait_limit& limit, reply& answer);

  [[nodiscard]] std::string name() const { return where_.text(); }

 private:
  descriptor reach(const wait_limit& limit);

  address where_;
  secret key_;
  std::mutex mutex_;
  std::vector<endpoint> endpoints_;  ///< The last that worked comes first.
};

}  // namespace yoke::remote
