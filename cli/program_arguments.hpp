// For subcommands that run a program: `yoke NAME [OPTIONS] -- PROGRAM [ARGUMENT...]`.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace yoke::cli {

/// Programs seldom exit with this, so a script can tell Yoke's failures from the program's.
inline constexpr int own_failure = 125;

/// Declares the program. After parsing, the result gives it and its arguments.
inline std::function<std::vector<std::string>()> add_program(CLI::App& arguments) {
  const CLI::Option* program =
      arguments.add_option("PROGRAM")->description("After --, with its arguments")->type_name("")->required();
  // The rest is left unparsed: CLI11 would take an argument such as [a,b] for a list.
  arguments.prefix_command();
  return [program, &arguments] {
    std::vector<std::string> words = arguments.remaining();
    if (words.empty()) words.emplace_back("--");
    if (words.front() != "--") {
      throw std::runtime_error(words.front() + " is not an option of `yoke " + arguments.get_name() +
                               "`; put -- before the program");
    }
    words.front() = program->results().front();
    return words;
  };
}

}  // namespace yoke::cli
