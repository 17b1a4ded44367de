// yoke serve and yoke run
#include <CLI/CLI.hpp>
#include <memory>

#include "command.hpp"
#include "program_arguments.hpp"
#include "remote/remote_run.hpp"
#include "remote/serve.hpp"
#include "server_options.hpp"

namespace yoke::cli {
namespace {

constexpr int a_week = 7 * 24 * 3600;

CLI::Option* add_number(CLI::App& arguments, const char* name, int& value, int most, const char* help) {
  return arguments.add_option(name, value, help)
      ->check(CLI::Range(1, most).description(""))
      ->capture_default_str();
}

void add_text(CLI::App& arguments, const char* name, std::string& value, const char* kind, const char* help) {
  arguments.add_option(name, value, help)->type_name(kind);
}

action declare_serve(CLI::App& arguments) {
  const auto options = std::make_shared<serve_options>();
  add_text(arguments, "--listen", options->listen, "HOST[:PORT]",
           "0.0.0.0 serves other machines (default: 127.0.0.1:7965)");
  add_text(arguments, "--key-file", options->key_file, "FILE",
           "Made if it is missing (default: ~/.config/yoke/server.key)");
  add_number(arguments, "--max-clients", options->most_clients, 1024, "Processes served at once")
      ->type_name("N");
  add_text(arguments, "--gpu-memory", options->gpu_memory, "SIZE",
           "The most that a client may hold on each GPU, such as 8G (default: no limit)");
  add_number(arguments, "--grace", options->grace_seconds, a_week,
             "How long a silent client keeps its GPU memory")
      ->type_name("SECONDS");
  add_text(arguments, "--code-cache", options->code_cache, "FOLDER",
           "Keeps clients' device code (default: ~/.cache/yoke/code; for root, /var/cache/yoke/code)");
  add_text(arguments, "--user", options->user, "NAME",
           "Whom workers run as, if root serves (default: nobody)");
  arguments.add_flag("--pool-only", options->pool_only,
                     "Refuse programs that do not ask with `yoke run --gpus`");
  add_text(arguments, "--metrics", options->metrics, "[HOST:]PORT",
           "Offer Prometheus metrics, without the key; on loopback unless HOST is given");
  add_text(arguments, "--ucx", options->ucx, "INTERFACE",
           "Let clients send large copies over UCX, unencrypted: mlx5_0:1, eth0 or shm");
  arguments.footer(R"(Examples:
  yoke serve --listen 0.0.0.0   # makes a key; prints the line for clients
  yoke serve --listen 0.0.0.0:8000 --gpu-memory 16G --max-clients 4
  yoke serve --listen 0.0.0.0 --pool-only --metrics 9965)");
  return [options] {
    serve(*options);
    return 0;
  };
}

action declare_run(CLI::App& arguments) {
  const auto options = std::make_shared<remote_options>();
  add_server_options(arguments, *options);
  arguments
      .add_option("--gpus", options->gpus,
                  "Take the N least loaded GPUs that fit, or wait for them (default: use all)")
      ->check(CLI::Range(1, most_pooled_gpus).description(""))
      ->type_name("N");
  add_text(arguments, "--gpu-memory", options->gpu_memory, "SIZE",
           "Take only this much of each, such as 8G (default: whole GPUs)");
  add_number(arguments, "--wait", options->wait_seconds, a_week,
             "The longest wait for them (default: no limit)")
      ->default_str("")
      ->type_name("SECONDS");
  const CLI::Option* stats = arguments.add_flag("--stats")->description(
      "At the end, print calls, round trips and bytes by function");
  add_number(arguments, "--patience", options->patience_seconds, a_week,
             "How long a server may be out of reach before CUDA calls fail")
      ->type_name("SECONDS");
  arguments.footer(R"(Examples:
  scp gpu-box:.config/yoke/server.key box.key
  yoke run --server gpu-box --key-file box.key -- ./simulation
  yoke run --server a --server b:8000 --stats -- ./simulation
  yoke run --gpus 1 --gpu-memory 8G -- python train.py

Environment:
  YOKE_SERVERS   servers, as in a,b:8000, if there is no --server
  YOKE_KEY_FILE  the key, if there is no --key-file

Exit status:
  The program's, or 125 if yoke run itself fails.)");
  return [options, stats, program = add_program(arguments)] {
    options->stats = bool(*stats);
    return run_remotely(*options, program());
  };
}

}  // namespace

const command serve_command{"serve", "Serve this machine's GPUs to `yoke run`", declare_serve};
const command run_command{"run", "Run a CUDA program on other machines' GPUs", declare_run, own_failure,
                          own_failure};

}  // namespace yoke::cli
