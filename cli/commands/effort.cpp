// yoke effort
#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "command.hpp"
#include "effort/report.hpp"
#include "support/format.hpp"

namespace yoke::cli {
namespace {

struct request {
  effort::source_search search;
  std::vector<std::string> rule_files;
  std::string language;
  bool json = false;
  bool total = false;
  bool lines = false;
  bool show_rules = false;
};

int count(request& asked) {
  using effort::syntax;
  if (asked.language == "c") asked.search.fallback = syntax::c;
  if (asked.language == "fortran") asked.search.fallback = syntax::free_fortran;
  if (asked.language == "fortran-fixed") asked.search.fallback = syntax::fixed_fortran;
  const effort::census counted = count_sources(asked.search, effort::rules(asked.rule_files), asked.lines);
  if (asked.json) {
    std::cout << effort_json(counted);
    return 0;
  }
  for (const effort::skipped_file& file : counted.skipped) {
    std::cerr << "yoke: passed over " << support::printable(file.path) << ": " << file.reason << '\n';
  }
  std::cout << (asked.lines ? effort_listing(counted) : effort_table(counted, !asked.total));
  return 0;
}

action declare(CLI::App& arguments) {
  const auto asked = std::make_shared<request>();
  arguments.add_option("PATH", asked->search.paths, "Files and folders; by default, this folder")
      ->type_name("");
  CLI::Option* json = arguments.add_flag("--json", asked->json, "Print JSON");
  arguments.add_flag("--total", asked->total, "Print only the table's total");
  arguments.add_flag("--lines", asked->lines, "Print each line beside what it counts as")->excludes(json);
  arguments.add_option("--exclude", asked->search.excluded, "Pass over files and folders that match")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  arguments.add_option("--language", asked->language, "How to read named files whose suffix is unknown")
      ->check(CLI::IsMember({"c", "fortran", "fortran-fixed"}));
  arguments.add_option("--rules", asked->rule_files, "Add the frameworks and names in this TOML file")
      ->type_name("FILE")
      ->allow_extra_args(false);
  arguments.add_flag("--show-rules", asked->show_rules, "Print the built-in rules, in that format");
  arguments.footer(R"(Examples:
  yoke effort cuda/ openmp/           # a row for each file
  yoke effort --total --exclude tests
  yoke effort --lines kernel.cu       # what each line counts as)");
  return [asked] {
    if (asked->show_rules) {
      std::cout << effort::built_in_rules();
      return 0;
    }
    if (asked->search.paths.empty()) asked->search.paths = {"."};
    return count(*asked);
  };
}

}  // namespace

const command effort_command{"effort", "Count code lines, and those of OpenMP, CUDA and other frameworks",
                             declare};

}  // namespace yoke::cli
