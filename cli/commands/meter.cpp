// yoke meter
#include <CLI/CLI.hpp>
#include <memory>

#include "command.hpp"
#include "meter/metered_run.hpp"
#include "program_arguments.hpp"
#include "support/help/between.hpp"

namespace yoke::cli {
namespace {

action declare(CLI::App& arguments) {
  const auto options = std::make_shared<meter_request>();
  arguments.add_option("--runs", options->runs, "Run the program this many times (1)")
      ->check(CLI::Range(1, 10'000).description(""))
      ->type_name("N");
  arguments.add_flag("--json", options->json, "Report as JSON, in seconds, joules and watts");
  arguments.add_option("-o,--output", options->output, "Write the report here, and not to standard error")
      ->type_name("FILE");
  arguments.add_option("--trace", options->traces, "Write power against time as .csv, .svg or .html")
      ->type_name("FILE")
      ->allow_extra_args(false);
  arguments
      .add_option("--idle", options->idle_seconds,
                  "How long to measure idle power first (0.3); 0 for not at all")
      ->check(support::between("0", "3600"))
      ->type_name("SECONDS");
  CLI::Option* server = arguments.add_option("--server", options->remote.servers,
                                             "Run it as `yoke run` does, and meter that machine's GPUs");
  server->type_name("HOST[:PORT]")->allow_extra_args(false);
  arguments.add_option("--key-file", options->remote.key_file, "A copy of the servers' key")
      ->type_name("FILE")
      ->needs(server);
  arguments.footer(R"(Examples:
  yoke meter -- ./simulation input.toml
  yoke meter --runs 5 --trace power.svg -- ./simulation
  yoke meter --json --output cost.json -- python train.py

Exit status:
  The program's; 126 or 127 if it cannot start; 125 if the meter fails.)");
  return [options, program = add_program(arguments)] {
    options->command = program();
    return run_metered(*options);
  };
}

}  // namespace

const command meter_command{"meter", "Measure a program's time and energy", declare, own_failure,
                            own_failure};

}  // namespace yoke::cli
