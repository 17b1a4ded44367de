// A command as its help describes it, and the forms that are made from that.
#pragma once

#include <string>
#include <vector>

namespace yoke::support {

/// An option, or an operand if it has no names.
struct help_entry {
  std::vector<std::string> names;    ///< Such as -o and --output.
  std::string value;                 ///< Such as FILE; empty for a flag.
  std::vector<std::string> choices;  ///< If the value must be one of a few.
  std::string description;
};

struct help_page {
  std::string command;  ///< Such as "yoke run".
  std::string name;     ///< Its last word.
  std::string summary;
  std::string usage;  ///< What follows the command.
  std::vector<help_entry> operands;
  std::vector<help_entry> options;
  std::vector<help_page> subcommands;
  std::string footer;
  bool runs_program = false;  ///< Its operands are another command line.

  /// The name of its man page, such as yoke-run.
  [[nodiscard]] std::string man_name() const;
};

/// What --help prints.
std::string help_text(const help_page& page);

/// The roff source of a page of section 1.
std::string man_page(const help_page& page);

/// Scripts that complete a program and its subcommands.
std::string bash_completion(const help_page& program);
std::string zsh_completion(const help_page& program);

}  // namespace yoke::support
