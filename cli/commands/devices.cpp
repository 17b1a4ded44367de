// yoke devices
#include "devices.hpp"

#include <CLI/CLI.hpp>
#include <iostream>

#include "command.hpp"

namespace yoke::cli {
namespace {

action declare(CLI::App& arguments) {
  const CLI::Option* json = arguments.add_flag("--json")->description("Print JSON, in bytes and bytes a second");
  return [json] {
    std::cout << (*json ? devices_json : devices_table)(devices());
    return 0;
  };
}

const listed entry({"devices", "List the CPU and GPUs, and say why any is unusable", declare});

}  // namespace
}  // namespace yoke::cli
