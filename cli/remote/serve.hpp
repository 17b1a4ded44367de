// What `yoke serve` does.
#pragma once

#include <string>

namespace yoke::cli {

/// Empty texts stand for the defaults.
struct serve_options {
  std::string listen = "127.0.0.1";
  std::string key_file;
  int most_clients = 32;
  std::string gpu_memory;
  int grace_seconds = 70;
  std::string code_cache;
  std::string user;
  bool pool_only = false;
  std::string metrics;  ///< PORT or HOST:PORT.
  std::string ucx;
};

/// Returns when a signal has stopped the server.
void serve(const serve_options& options);

}  // namespace yoke::cli
