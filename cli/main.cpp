// The yoke command. Exits with 1 if it fails, and with 2 if its arguments are wrong.
#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <stdexcept>

#include "devices.hpp"

namespace {

constexpr const char* variables = R"(Environment:
  YOKE_DEVICES     devices that the default policy may use: cpu, gpu, gpu0, or a list such as cpu,gpu0
  YOKE_GPU_MEMORY  the most that Yoke holds on each GPU, such as 512M or 2GiB
  YOKE_VECTOR      the widest vector instructions to use: baseline, avx2 or avx512
  YOKE_CHECK       1 to check accessors, and to compare each call on the CPU and the GPU)";

int run(int argc, char** argv) {
  CLI::App app("Yoke runs data-parallel steps on CPU cores and GPUs.", "yoke");
  app.set_version_flag("-V,--version", "yoke " YOKE_VERSION);
  app.footer(variables);
  app.require_subcommand(0, 1);

  bool json = false;
  CLI::App* devices = app.add_subcommand("devices", "List the CPU and GPUs, and say why any is unusable");
  devices->add_flag("--json", json, "Print JSON, in bytes and bytes a second");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& outcome) {
    return app.exit(outcome) == 0 ? 0 : 2;
  }

  if (devices->parsed()) {
    std::cout << (json ? yoke::cli::devices_json : yoke::cli::devices_table)(yoke::devices());
  } else {
    std::cout << app.help();
  }
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& failure) {
    std::cerr << "yoke: " << failure.what() << '\n';
    return 1;
  }
}
