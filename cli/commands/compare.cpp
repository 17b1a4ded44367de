// yoke compare
#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "command.hpp"
#include "compare/report.hpp"
#include "support/files.hpp"

namespace yoke::cli {
namespace {

struct options {
  compare::request asked;
  std::vector<std::string> outputs;
  bool json = false;
  bool csv = false;
  bool html = false;
};

int run(const options& given) {
  const compare::plan planned = make_plan(given.asked);
  for (const std::string& path : given.outputs) {
    compare::writer_for(path);
    support::check_writable(path);
  }
  const compare::results all = run_plan(planned);
  std::cout << (given.json   ? json_report(all)
                : given.csv  ? csv_report(all)
                : given.html ? html_report(all)
                             : text_report(all))
            << std::flush;
  // Part of a comparison does not replace the files of a whole one.
  support::end_by_signal(all.interrupted_by);
  for (const std::string& path : given.outputs) support::write_file(path, compare::writer_for(path)(all));
  return all.passed() ? 0 : 1;
}

action declare(CLI::App& arguments) {
  const auto given = std::make_shared<options>();
  compare::request& asked = given->asked;
  const auto repeated = [&](const char* name, const char* kind, std::vector<std::string>& to,
                            const char* help) {
    arguments.add_option(name, to, help)->type_name(kind)->allow_extra_args(false);
  };
  arguments.add_option("FILE", asked.file, "A TOML file of variants")->type_name("");
  arguments.add_option("--variant", asked.variants, "A variant, in place of a file; give one for each")
      ->option_text("NAME COMMAND [SOURCE...]");
  arguments
      .add_option("--baseline", asked.baseline, "The variant that the others are held against (the first)")
      ->type_name("NAME");
  repeated("--only", "NAME", asked.only, "Run only these groups or variants, and the baseline");
  arguments.add_option("--runs", asked.runs, "Timed runs of each variant (5)")->type_name("N");
  arguments.add_option("--warmup", asked.warmup, "Untimed runs before those (1)")->type_name("N");
  arguments.add_option("--timeout", asked.timeout, "The longest that one run may take (600); 0 for no limit")
      ->type_name("SECONDS");
  arguments.add_option("--tolerance", asked.tolerance, "The relative difference allowed between numbers (0)")
      ->type_name("X");
  arguments
      .add_option("--absolute-tolerance", asked.absolute_tolerance, "The same, for numbers near zero (0)")
      ->type_name("X");
  repeated("--ignore", "REGEX", asked.ignored, "Do not compare the lines that match");
  arguments.add_flag("--no-check", asked.no_check, "Do not compare outputs at all");
  arguments.add_option("--time", asked.time, R"(Take the time that the program prints, as in 'took (\S+)')")
      ->type_name("REGEX");
  repeated("--rules", "FILE", asked.rule_files, "More rules for counting effort");
  repeated("-o,--output", "FILE", given->outputs,
           "Also write the results as .html, .json, .csv, .md or .txt");
  CLI::Option* json = arguments.add_flag("--json", given->json, "Print JSON");
  CLI::Option* csv = arguments.add_flag("--csv", given->csv, "Print CSV")->excludes(json);
  arguments.add_flag("--html", given->html, "Print an HTML page")->excludes(json, csv);
  arguments.footer(R"(Examples:
  yoke compare --variant old ./old --variant new ./new
  yoke compare --variant serial ./serial serial.c \
               --variant cuda ./cuda main.cu --tolerance 1e-6
  yoke compare variants.toml --output report.html

Exit status:
  0  every variant ran, and no output differs
  1  a variant failed, timed out or differs
  2  the request has a mistake, and nothing was run)");
  return [given] { return run(*given); };
}

}  // namespace

const command compare_command{"compare", "Compare variants of a program by time, energy and effort", declare,
                              2};

}  // namespace yoke::cli
