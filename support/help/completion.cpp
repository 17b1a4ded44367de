// Help while typing: scripts for bash and zsh.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/help/page.hpp"

namespace yoke::support {
namespace {

/// The commands that complete an option's value. With no reply, bash offers files.
std::string bash_value(const help_entry& option) {
  if (option.value == "FILE") return "";
  if (option.value == "FOLDER") return "compopt +o default -o dirnames";
  const std::string from = option.value.starts_with("HOST")
                               ? "-A hostname"
                               : fmt::format("-W '{}'", fmt::join(option.choices, " "));
  return "compopt +o default; from=(" + from + ')';
}

/// The branches of a `case` on "subcommand:previous word".
std::string bash_cases(const help_page& page, const std::string& key) {
  std::string text;
  std::vector<std::string> options;
  for (const help_entry& option : page.options) {
    options.push_back(option.names.back());
    if (option.value.empty()) continue;
    text += fmt::format("    {}:{}) {} ;;\n", key, fmt::join(option.names, " | " + key + ':'),
                        bash_value(option));
  }
  std::string operands = page.runs_program ? "-c" : page.operands.empty() ? "" : "-f";
  if (!page.subcommands.empty()) operands += " -W \"$commands\"";
  const std::string names = fmt::format("-W '{}'", fmt::join(options, " "));
  if (operands.empty()) return text + fmt::format("    {}:*) compopt +o default; from=({}) ;;\n", key, names);
  return text + fmt::format("    {}:*) if [[ $word == -* ]]; then from=({}); else from=({}); fi ;;\n", key,
                            names, operands);
}

/// `text` inside single quotes, as a part of a specification for _arguments.
std::string zsh_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == ':' || c == '\\') escaped += '\\';
    escaped += c == '\'' ? "'\\''" : std::string(1, c);
  }
  return escaped;
}

std::string zsh_value(const help_entry& option) {
  if (option.value == "FILE") return "_files";
  if (option.value == "FOLDER") return "_files -/";
  if (option.value.starts_with("HOST")) return "_hosts";
  return option.choices.empty() ? " " : fmt::format("({})", fmt::join(option.choices, " "));
}

std::string zsh_arguments(const help_page& page) {
  std::string text = "_arguments -S";
  for (const help_entry& option : page.options) {
    const std::string value =
        option.value.empty() ? "" : ':' + zsh_text(option.value) + ':' + zsh_value(option);
    for (const std::string& name : option.names)
      text += fmt::format(" \\\n    '*{}[{}]{}'", name, zsh_text(option.description), value);
  }
  if (!page.subcommands.empty())
    return text + fmt::format(" \\\n    '1: :{{_describe command subcommands{}}}'",
                              page.operands.empty() ? "" : "; _files");
  if (page.runs_program) return text + " \\\n    '(-)*::: :_normal'";
  return page.operands.empty() ? text : text + " \\\n    '*: :_files'";
}

}  // namespace

std::string bash_completion(const help_page& program) {
  std::vector<std::string> commands;
  std::string cases = bash_cases(program, "");
  for (const help_page& each : program.subcommands) {
    commands.push_back(each.name);
    cases += bash_cases(each, each.name);
  }
  return fmt::format(R"sh(_{0}() {{
  local word=$2 commands='{1}' command='' from=() i
  for ((i = 1; i < COMP_CWORD; ++i)); do
    if [[ ${{COMP_WORDS[i]}} == -- ]]; then
      if declare -F _command_offset >/dev/null; then _command_offset $((i + 1)); fi
      return
    fi
    if [[ -z $command && " $commands " == *" ${{COMP_WORDS[i]}} "* ]]; then command=${{COMP_WORDS[i]}}; fi
  done
  case $command:$3 in
{2}  esac
  if ((${{#from[@]}})); then mapfile -t COMPREPLY < <(compgen "${{from[@]}}" -- "$word"); fi
}}
complete -o default -o filenames -F _{0} {0}
)sh",
                     program.name, fmt::join(commands, " "), cases);
}

std::string zsh_completion(const help_page& program) {
  std::string commands;
  std::string cases;
  for (const help_page& each : program.subcommands) {
    commands += fmt::format("  '{}:{}'\n", each.name, zsh_text(each.summary));
    cases += fmt::format("  {}) shift words; ((--CURRENT)); {} ;;\n", each.name, zsh_arguments(each));
  }
  return fmt::format(
      "#compdef {}\nlocal -a subcommands=(\n{})\ncase ${{words[2,CURRENT-1][1]}} in\n{}  *) {} ;;\nesac\n",
      program.name, commands, cases, zsh_arguments(program));
}

}  // namespace yoke::support
