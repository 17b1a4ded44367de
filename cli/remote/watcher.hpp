// To a server, a killed program looks like a cut connection. The watcher tells it the difference.
#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "wire/server.hpp"

namespace yoke::cli {

/// Each process keeps a local connection open for each of its sessions. When one closes, its session is
/// ended.
class watcher {
 public:
  explicit watcher(std::vector<std::shared_ptr<remote::server>> servers);
  /// Reports those that have closed by now. Processes that are still running keep their sessions.
  ~watcher();

  /// For `remote::watcher_variable`.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  struct line {
    remote::descriptor socket;
    std::optional<remote::watched_session> told{};
  };

  void watch();
  bool has_closed(line& from);

  std::vector<std::shared_ptr<remote::server>> servers_;
  std::string name_;
  remote::descriptor listener_;
  remote::bell stop_;
  std::thread thread_;
};

}  // namespace yoke::cli
