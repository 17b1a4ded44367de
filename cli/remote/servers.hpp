// The servers that a command line names.
#pragma once

#include <functional>

#include "remote/remote_run.hpp"
#include "wire/server.hpp"

namespace yoke::cli {

/// How long a command waits for a server's first answer.
inline constexpr std::chrono::seconds first_answer_within{4};

using server_list = std::vector<std::shared_ptr<remote::server>>;

/// Tells a server something that it would otherwise find out when a grace period is over. Never throws.
void notify(remote::server& there, const remote::request& news);

struct named_servers {
  /// Reads the key. Throws if it, an address or the interface for UCX is wrong.
  explicit named_servers(const remote_options& options);

  /// Calls `action` for each server's index, all at once. Rethrows the failure of the first that had one.
  void for_each(const std::function<void(std::size_t)>& action) const;

  std::string key_file;  ///< Empty if the key came from the environment.
  remote::secret key{};
  server_list all;
};

}  // namespace yoke::cli
