// yoke devices
#include "devices.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "command.hpp"
#include "remote/remote_devices.hpp"
#include "server_options.hpp"

namespace yoke::cli {
namespace {

action declare(CLI::App& arguments) {
  const CLI::Option* json =
      arguments.add_flag("--json")->description("Print JSON, in bytes and bytes a second");
  const auto remote = std::make_shared<remote_options>();
  const CLI::Option* pool = arguments.add_flag("--pool")->description(
      "List the GPUs of the servers that `yoke run` would use instead");
  const std::vector<const CLI::Option*> naming = add_server_options(arguments, *remote);
  arguments.footer(R"(Examples:
  yoke devices                                       # this machine's
  yoke devices --json
  yoke devices --server gpu-box --key-file box.key   # and the link's speed
  yoke devices --pool                                # what is reserved)");
  return [json, pool, naming, remote] {
    if (!*pool && std::ranges::none_of(naming, [](const CLI::Option* each) { return bool(*each); })) {
      std::cout << (*json ? devices_json : devices_table)(devices());
    } else {
      std::cout << (*json ? servers_json : servers_table)(inspect_servers(*remote));
    }
    return 0;
  };
}

}  // namespace

const command devices_command{"devices", "List the CPU and GPUs, and say why any is unusable", declare};

}  // namespace yoke::cli
