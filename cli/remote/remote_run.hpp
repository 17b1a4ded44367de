// Setting a program up to use remote GPUs.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace yoke::cli {

struct remote_options {
  std::vector<std::string> servers{};  ///< HOST or HOST:PORT.
  std::string key_file{};              ///< Empty for the default.
  bool stats = false;
  int patience_seconds = 70;
};

/// While it lives, it tells the servers at once of each of the program's processes that dies.
class remote_run {
 public:
  using changes = std::map<std::string, std::optional<std::string>>;

  /// Throws within 5 s, naming the address and the cause, unless every server takes the key and has room.
  explicit remote_run(const remote_options& options);
  ~remote_run();

  /// For `support::program::environment`.
  [[nodiscard]] const changes& environment() const { return environment_; }

 private:
  struct resources;
  std::unique_ptr<resources> resources_;
  changes environment_;
};

/// What `yoke run` does. Returns the program's status, or ends this process by the program's signal.
int run_remotely(const remote_options& options, const std::vector<std::string>& command);

}  // namespace yoke::cli
