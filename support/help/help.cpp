#include "support/help/help.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <filesystem>

#include "support/files.hpp"
#include "support/help/page.hpp"
#include "support/suggest.hpp"

namespace yoke::support {
namespace {

help_entry describe(const CLI::Option& option) {
  help_entry entry{.names = {}, .value = {}, .choices = {}, .description = option.get_description()};
  for (const std::string& name : option.get_snames()) entry.names.push_back('-' + name);
  for (const std::string& name : option.get_lnames()) entry.names.push_back("--" + name);
  if (!option.get_default_str().empty() && option.get_expected_max() != 0)
    entry.description += " (default: " + option.get_default_str() + ')';
  if (option.get_required() && option.nonpositional()) entry.description += " (required)";

  // CLI11 puts what its validators say after the type, as in TEXT:{cpu,gpu}.
  const std::string type = option.get_type_name();
  if (option.get_positional()) {
    entry.value = option.get_name();
  } else if (const std::size_t open = type.find(":{"); open != type.npos) {
    entry.choices = CLI::detail::split(type.substr(open + 2, type.find('}') - open - 2), ',');
    entry.value = CLI::detail::join(entry.choices, "|");
  } else if (option.get_expected_max() != 0) {
    entry.value = option.get_option_text().empty() ? type : option.get_option_text();
  }
  return entry;
}

std::string command_of(const CLI::App& app) {
  return app.get_parent() == nullptr ? app.get_name() : app.get_parent()->get_name() + ' ' + app.get_name();
}

help_page describe_alone(const CLI::App& app) {
  help_page page;
  page.command = command_of(app);
  page.name = app.get_name();
  page.summary = app.get_description();
  page.usage = "[OPTIONS]";
  page.footer = app.get_footer();
  page.runs_program = app.get_prefix_command();
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    (option->get_positional() ? page.operands : page.options).push_back(describe(*option));
    if (!option->get_positional()) continue;
    page.usage += page.runs_program ? fmt::format(" -- {} [ARGUMENT...]", option->get_name())
                                    : fmt::format(" [{}{}]", option->get_name(),
                                                  option->get_items_expected_max() > 1 ? "..." : "");
  }
  return page;
}

help_page describe(const CLI::App& app) {
  help_page page = describe_alone(app);
  for (const CLI::App* each : app.get_subcommands({})) page.subcommands.push_back(describe_alone(*each));
  std::ranges::sort(page.subcommands, {}, &help_page::name);
  return page;
}

std::string advice(const CLI::App* program, const CLI::Error& mistake) {
  const CLI::App& app = program->get_subcommands().empty() ? *program : *program->get_subcommands().front();
  const help_page page = describe(app);
  std::string what = mistake.what();
  if (const std::vector<std::string> extra = app.remaining();
      !extra.empty() && dynamic_cast<const CLI::ExtrasError*>(&mistake) != nullptr) {
    const std::string typed = extra.front().substr(0, extra.front().find('='));
    std::vector<std::string_view> known;
    if (typed.starts_with('-')) {
      for (const help_entry& option : page.options) known.emplace_back(option.names.back());
      what = fmt::format("there is no option {}; {}", typed, suggestion(typed, known));
    } else if (page.operands.empty() && !page.subcommands.empty()) {
      for (const help_page& each : page.subcommands) known.emplace_back(each.name);
      what = fmt::format("there is no command {}; {}", typed, suggestion(typed, known));
    }
  }
  return fmt::format("{0}: {1}\nUsage: {0} {2}\n`{0} --help` has the options, and examples.\n", page.command,
                     what, page.subcommands.empty() || !page.operands.empty() ? page.usage : "COMMAND ...");
}

void write_help(const help_page& program, const std::filesystem::path& share) {
  const auto write = [&](const std::string& folder, const std::string& name, const std::string& text) {
    create_directories(share / folder);
    write_file(share / folder / name, text);
  };
  write("man/man1", program.man_name() + ".1", man_page(program));
  for (const help_page& each : program.subcommands) write("man/man1", each.man_name() + ".1", man_page(each));
  write("bash-completion/completions", program.name, bash_completion(program));
  // Debian's zsh looks in the first under /usr, and in the second only under /usr/local.
  for (const char* folder : {"zsh/vendor-completions", "zsh/site-functions"})
    write(folder, '_' + program.name, zsh_completion(program));
}

/// CLI11 would take 010 for eight, and refuse 1e3 as a whole number.
std::string in_plain_digits(const std::string& typed) {
  double value = 0;
  const char* const end = typed.data() + typed.size();
  const auto [stop, problem] = std::from_chars(typed.data(), end, value);
  const bool whole = problem == std::errc() && stop == end && value == std::floor(value);
  return whole && std::abs(value) < 0x1p53 ? std::to_string(std::llround(value)) : typed;
}

void read_numbers_as_decimal(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    const std::string type = option->get_type_name();
    const std::string name = type.substr(0, type.find(':'));
    if (name == "N" || name == "SECONDS") option->transform(in_plain_digits);
  }
}

}  // namespace

void add_help(CLI::App& program) {
  program.set_help_flag("-h,--help", "Print this help");
  program.set_version_flag("-V,--version", program.get_name() + " " YOKE_VERSION)
      ->description("Print the version");
  program.formatter_fn(
      [](const CLI::App* app, const std::string&, CLI::AppFormatMode) { return help_text(describe(*app)); });
  program.failure_message(advice);
  program.preparse_callback([&program](std::size_t) {
    read_numbers_as_decimal(program);
    for (CLI::App* each : program.get_subcommands({})) read_numbers_as_decimal(*each);
  });
  const auto write = [&program](const std::string& folder) {
    write_help(describe(program), folder);
    throw CLI::Success();
  };
  program.add_option_function<std::string>("--write-help", write)->group("");
}

}  // namespace yoke::support
