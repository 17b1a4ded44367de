// The servers that a command line names.
#pragma once

#include <functional>

#include "remote/remote_run.hpp"
#include "wire/server.hpp"

namespace yoke::cli {

/// How long a command waits for a server's first answer.
inline constexpr std::chrono::seconds first_answer_within{4};

struct named_servers {
  /// Reads the key. Throws if it or an address is wrong.
  explicit named_servers(const remote_options& options);

  /// Calls `action` for each server's index, all at once. Rethrows the failure of the first that had one.
  void for_each(const std::function<void(std::size_t)>& action) const;

  std::string key_file;
  remote::secret key{};
  std::vector<std::shared_ptr<remote::server>> all;
};

}  // namespace yoke::cli
