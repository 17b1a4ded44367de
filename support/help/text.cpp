// Help to read: on a terminal, and as a man page.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "support/help/page.hpp"

namespace yoke::support {
namespace {

struct row {
  std::string term;
  std::string meaning;
};

struct section {
  const char* heading;
  std::vector<row> rows;
};

std::vector<row> rows_of(const std::vector<help_entry>& entries) {
  std::vector<row> rows;
  for (const help_entry& each : entries) {
    const char* gap = each.names.empty() || each.value.empty() ? "" : " ";
    rows.push_back({fmt::format("{}{}{}", fmt::join(each.names, ", "), gap, each.value), each.description});
  }
  return rows;
}

std::vector<section> sections_of(const help_page& page) {
  std::vector<section> all{
      {"Commands", {}}, {"Arguments", rows_of(page.operands)}, {"Options", rows_of(page.options)}};
  for (const help_page& each : page.subcommands) all.front().rows.push_back({each.name, each.summary});
  std::erase_if(all, [](const section& each) { return each.rows.empty(); });
  return all;
}

/// What may follow the command.
std::vector<std::string> forms_of(const help_page& page) {
  std::vector<std::string> forms;
  if (page.subcommands.empty() || !page.operands.empty()) forms.push_back(page.usage);
  if (!page.subcommands.empty()) forms.emplace_back("COMMAND ...");
  return forms;
}

/// Two columns, wrapped to fit a terminal.
std::string laid_out(const row& entry) {
  constexpr std::size_t indent = 25;
  constexpr std::size_t width = 80;
  std::string text;
  std::string line = "  " + entry.term;
  std::istringstream words(entry.meaning);
  bool first = true;
  for (std::string word; words >> word; first = false) {
    if (first ? line.size() >= indent : line.size() + 1 + word.size() > width) {
      text += line + '\n';
      line.clear();
    }
    line.resize(std::max(line.size(), indent), ' ');
    line += ' ' + word;
  }
  return text + line + '\n';
}

/// One line that roff prints as it is, so that it can be pasted into a shell.
std::string roff(std::string_view plain) {
  std::string text = plain.starts_with('.') ? "\\&" : "";
  for (const char c : plain) {
    switch (c) {  // clang-format off
      case '\\': text += "\\e"; break;
      case '-': text += "\\-"; break;
      case '\'': text += "\\(aq"; break;
      case '`': text += "\\(ga"; break;
      case '~': text += "\\(ti"; break;
      case '^': text += "\\(ha"; break;
      default: text += c;
    }  // clang-format on
  }
  return text;
}

std::string capitals(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

std::string roff_footer(const std::string& footer) {
  std::string text;
  std::istringstream lines(footer);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("  ")) {
      text += roff(line.substr(2)) + '\n';
    } else if (line.ends_with(':')) {
      line.pop_back();
      text += fmt::format("{}.SH {}\n.nf\n", text.empty() ? "" : ".fi\n", capitals(line));
    }
  }
  return text.empty() ? text : text + ".fi\n";
}

}  // namespace

std::string help_page::man_name() const {
  std::string joined = command;
  std::ranges::replace(joined, ' ', '-');
  return joined;
}

std::string help_text(const help_page& page) {
  std::string text = page.summary + "\n\n";
  const char* lead = "Usage:";
  for (const std::string& form : forms_of(page)) {
    text += fmt::format("{:6} {} {}\n", lead, page.command, form);
    lead = "";
  }
  for (const section& each : sections_of(page)) {
    text += fmt::format("\n{}:\n", each.heading);
    for (const row& entry : each.rows) text += laid_out(entry);
  }
  return page.footer.empty() ? text : text + '\n' + page.footer + '\n';
}

std::string man_page(const help_page& page) {
  std::string text =
      fmt::format(".TH {} 1 \"\" \"Yoke {}\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n",
                  capitals(page.man_name()), YOKE_VERSION, roff(page.man_name()), roff(page.summary));
  const char* gap = "";
  for (const std::string& form : forms_of(page)) {
    text += fmt::format("{}.B {}\n{}\n", gap, roff(page.command), roff(form));
    gap = ".br\n";
  }
  for (const section& each : sections_of(page)) {
    text += fmt::format(".SH {}\n", capitals(each.heading));
    for (const row& entry : each.rows)
      text += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(entry.term), roff(entry.meaning));
  }
  text += roff_footer(page.footer) + ".SH SEE ALSO\n";
  if (page.name != page.command)
    text += ".BR " + roff(page.command.substr(0, page.command.find(' '))) + " (1),\n";
  for (const help_page& each : page.subcommands) text += ".BR " + roff(each.man_name()) + " (1),\n";
  return text + "Yoke's manual in share/doc/yoke\n";
}

}  // namespace yoke::support
