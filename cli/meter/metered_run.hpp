// What `yoke meter` does.
#pragma once

#include <string>
#include <vector>

#include "remote/remote_run.hpp"

namespace yoke::cli {

struct meter_request {
  std::vector<std::string> command;
  int runs = 1;
  double idle_seconds = 0.3;
  bool json = false;
  std::string output;  ///< Empty for standard error.
  std::vector<std::string> traces;
  remote_options remote;
};

/// Stops at the first run that fails. Returns the program's status, or ends this process by its signal.
int run_metered(const meter_request& asked);

}  // namespace yoke::cli
