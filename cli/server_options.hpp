// For subcommands that are clients of `yoke serve`.
#pragma once

#include <CLI/CLI.hpp>
#include <vector>

#include "remote/remote_run.hpp"

namespace yoke::cli {

/// Declares the options that say which servers to use and how to reach them, and returns them.
inline std::vector<const CLI::Option*> add_server_options(CLI::App& arguments, remote_options& options) {
  return {
      arguments.add_option("--server", options.servers, "A machine that runs `yoke serve`; may be repeated")
          ->type_name("HOST[:PORT]")
          ->allow_extra_args(false),
      arguments
          .add_option("--key-file", options.key_file,
                      "A copy of the servers' key (default: ~/.config/yoke/server.key)")
          ->type_name("FILE"),
      arguments
          .add_option("--config", options.config,
                      "Names servers and key (default: ~/.config/yoke/remote.toml)")
          ->type_name("FILE"),
      arguments
          .add_option("--ucx", options.ucx,
                      "Send large copies over UCX, unencrypted, if the server has --ucx too")
          ->type_name("INTERFACE")};
}

}  // namespace yoke::cli
