// To a server, a program that was killed or stopped looks like a cut connection. The watcher tells it which.
#pragma once

#include <sys/types.h>

#include "remote/servers.hpp"

namespace yoke::cli {

/// Each process keeps a local connection open for each of its sessions. When one closes, its session is
/// ended. While its process is stopped, by Ctrl-Z or a debugger, the session is kept.
///
/// It runs in a process of its own, so that it goes on when this one is stopped or killed.
class watcher {
 public:
  /// No other thread may be using OpenSSL. It renews `lease`, if there is one, and releases it at its end.
  watcher(const server_list& servers, const remote::lease_id& lease);
  /// Waits for the reports of those that have closed by now. The watcher stays until the last has closed.
  ~watcher();

  /// For `remote::watcher_variable`.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
  remote::descriptor lifeline_;
  pid_t process_ = 0;
};

}  // namespace yoke::cli
