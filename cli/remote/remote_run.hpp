// Setting a program up to use remote GPUs.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace yoke::cli {

inline constexpr int most_pooled_gpus = 4096;

/// What is empty comes from the environment, the file `config` or a default.
struct remote_options {
  std::vector<std::string> servers{};  ///< HOST or HOST:PORT.
  std::string key_file{};
  std::string key{};  ///< In hex, in place of the file.
  std::string config{};
  std::string ucx{};          ///< The interface for large copies, or "none".
  std::optional<int> gpus{};  ///< How many to lease. With neither this nor a size, the program sees them all.
  std::string gpu_memory{};
  int wait_seconds = 0;  ///< The longest wait in line; 0 for no limit.
  bool stats = false;
  int patience_seconds = 70;
};

/// While it lives, it tells the servers at once of each of the program's processes that dies.
class remote_run {
 public:
  using changes = std::map<std::string, std::optional<std::string>>;

  /// Throws within 5 s, naming the address and the cause, unless every server takes the key and has room.
  /// If GPUs are asked for, it waits for them instead, and holds them while it or a process of the program
  /// lives.
  explicit remote_run(const remote_options& given);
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
