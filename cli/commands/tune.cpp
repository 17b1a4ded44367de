// yoke tune
#include "tune/tune.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "command.hpp"
#include "support/help/between.hpp"

namespace yoke::cli {
namespace {

action declare(CLI::App& arguments) {
  const auto asked = std::make_shared<tune::request>();
  CLI::Option* quick =
      arguments.add_flag("--quick", asked->quick, "Time fewer kernels and sizes, within 5 s");
  CLI::Option* seconds = arguments.add_option_function<double>(
      "--seconds", [asked](double most) { asked->seconds = most; },
      "Stop at smaller sizes if need be, to take about this long (45)");
  seconds->check(support::between("0.1", "3600"))->type_name("N");
  arguments.add_flag("--show", asked->show, "Report the stored profile, and measure nothing")
      ->excludes(quick, seconds);
  arguments.add_flag("--json", asked->json, "Print JSON, in seconds, bytes and watts");
  arguments.add_option("--html", asked->page, "Also draw it all as one page")->type_name("FILE");
  arguments.footer(R"(Examples:
  yoke tune                           # once, on a quiet machine
  yoke tune --quick
  yoke tune --show --html machine.html
  yoke run --server gpu-box -- yoke tune   # with a remote GPU)");
  return [asked] {
    std::cout << tune::run(*asked);
    return 0;
  };
}

}  // namespace

const command tune_command{
    "tune", "Measure this machine, so that calls go to the right device from the start", declare};

}  // namespace yoke::cli
