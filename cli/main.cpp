// The yoke command.
#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <stdexcept>

#include "command.hpp"
#include "support/help/help.hpp"

namespace {

constexpr const char* footer = R"(Examples:
  yoke devices                 # what this machine has
  yoke tune                    # learn it, and show where each device wins
  yoke meter -- ./simulation   # time and joules of any program
  yoke run --help              # each command has examples of its own

Environment:
  YOKE_DEVICES     what the default policy may use: cpu, gpu, or cpu,gpu0
  YOKE_GPU_MEMORY  the most that Yoke holds on each GPU, such as 512M
  YOKE_VECTOR      the widest vector instructions: baseline, avx2 or avx512
  YOKE_CHECK       1 to check accessors, and compare CPU and GPU results
  YOKE_EXPLAIN     1 to print, at exit, where each call site ran and why
  YOKE_TRACE       a file for a timeline of calls, which Perfetto opens
  YOKE_PROFILE     the file of what Yoke has learned here, or none
  YOKE_WATTS       what devices with no sensor draw, for least_energy)";

int run(int argc, char** argv, int& failure_status) {
  CLI::App app("Yoke runs data-parallel steps on CPU cores and GPUs.", "yoke");
  yoke::support::add_help(app);
  app.require_subcommand(0, 1);

  yoke::cli::action chosen = [&app] {
    std::cout << app.help();
    return 0;
  };
  int usage_status = 2;
  for (const yoke::cli::command* each : yoke::cli::commands) {
    CLI::App* arguments = app.add_subcommand(each->name, each->summary);
    arguments->preparse_callback([&, each, declared = each->declare(*arguments)](std::size_t) {
      chosen = declared;
      failure_status = each->failure_status;
      usage_status = each->usage_status;
    });
  }
  app.footer(footer);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& outcome) {
    if (app.exit(outcome) != 0) return usage_status;
    chosen = [] { return 0; };
  }
  const int status = chosen();
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  int failure_status = 1;
  try {
    return run(argc, argv, failure_status);
  } catch (const std::exception& failure) {
    std::cerr << "yoke: " << failure.what() << '\n';
    return failure_status;
  }
}
