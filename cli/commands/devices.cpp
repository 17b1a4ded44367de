// yoke devices
#include "devices.hpp"

#include <CLI/CLI.hpp>
#include <iostream>

#include "command.hpp"
#include "remote/remote_devices.hpp"

namespace yoke::cli {
namespace {

action declare(CLI::App& arguments) {
  const CLI::Option* json =
      arguments.add_flag("--json")->description("Print JSON, in bytes and bytes a second");
  const auto remote = std::make_shared<remote_options>();
  CLI::Option* servers = arguments.add_option("--server", remote->servers, "List this server's GPUs instead")
                             ->type_name("HOST[:PORT]");
  arguments.add_option("--key-file", remote->key_file, "Its key (default: ~/.config/yoke/server.key)")
      ->type_name("FILE")
      ->needs(servers);
  return [json, remote] {
    if (remote->servers.empty()) {
      std::cout << (*json ? devices_json : devices_table)(devices());
    } else {
      std::cout << (*json ? servers_json : servers_table)(inspect_servers(*remote));
    }
    return 0;
  };
}

const listed entry({"devices", "List the CPU and GPUs, and say why any is unusable", declare});

}  // namespace
}  // namespace yoke::cli
