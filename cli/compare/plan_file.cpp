// A comparison as a TOML file.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "compare/plan.hpp"
#include "support/toml.hpp"

namespace yoke::compare {
namespace {

using support::toml_value;

constexpr std::size_t most_variants = 10'000;

/// `own`, and the keys that every level of the file may have.
toml_value::names with_settings(toml_value::names own) {
  own.insert(own.end(), {"command", "sources", "exclude",     "where",     "runs",
                         "warmup",  "timeout", "optional",    "folder",    "environment",
                         "input",   "check",   "output_file", "tolerance", "absolute_tolerance",
                         "ignore",  "time",    "time_unit",   "joules",    "where_pattern"});
  return own;
}

/// Reads one variant from the file's top level, its group and its own table.
class variant_reader {
 public:
  variant_reader(std::vector<toml_value> levels, std::string group_name, std::string file_folder)
      : levels_(std::move(levels)), group_(std::move(group_name)), folder_(std::move(file_folder)) {}

  variant read() {
    levels_.back().allow_only(with_settings({"name"}));
    made_.name = name_of(levels_.back());
    made_.runs = static_cast<int>(setting("runs").integer_or(made_.runs, 1, most_runs));
    made_.warmup = static_cast<int>(setting("warmup").integer_or(made_.warmup, 0, most_runs));
    made_.limits.seconds =
        setting("timeout").number_or(made_.limits.seconds, {.min = 0, .max = support::infinity});
    made_.optional = setting("optional").boolean_or(false);
    made_.where = setting("where").text_or("");
    read_program();
    read_checks();
    for (const toml_value& source : setting("sources").items()) made_.sources.push_back(path(source));
    made_.excluded = setting("exclude").texts();
    return std::move(made_);
  }

  static std::string name_of(const toml_value& table) {
    std::string name = table["name"].text();
    if (name.empty()) table["name"].fail("is empty");
    return name;
  }

 private:
  /// The innermost value of a key.
  toml_value setting(std::string_view key) const {
    for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
      if ((*level)[key]) return (*level)[key];
    }
    return levels_.back()[key];
  }

  /// `text`, which is from `value`, with names in place of {group} and {variant}.
  std::string expanded(const toml_value& value, std::string_view text, bool for_shell = false) const {
    std::string result;
    while (!text.empty()) {
      const bool is_group = text.starts_with("{group}");
      if ((!is_group && !text.starts_with("{variant}")) || result.ends_with('$')) {
        result += text.front();
        text.remove_prefix(1);
        continue;
      }
      const std::string& name = is_group ? group_ : made_.name;
      if (name.empty()) value.fail("has {group}, but the file has no [[group]]");
      if (for_shell && support::shell_words({name}) != name) {
        value.fail(
            fmt::format("would hand the name \"{}\" to the shell; write it as an array of arguments", name));
      }
      result += name;
      text.remove_prefix(text.find('}') + 1);
    }
    return result;
  }

  std::string path(const toml_value& value) const { return value ? expanded(value, value.path()) : ""; }

  void read_program() {
    const toml_value command = setting("command");
    if (!command.is_array()) {
      made_.program.arguments = shell_command(expanded(command, command.text(), true));
    } else {
      for (const toml_value& word : command.items())
        made_.program.arguments.push_back(expanded(word, word_of(word)));
    }
    if (made_.program.arguments.empty() || (command.is_text() && command.text().empty()))
      command.fail("is empty");
    made_.program.folder = setting("folder") ? path(setting("folder")) : folder_;
    made_.limits.input = path(setting("input"));
    for (const toml_value& level : levels_) {
      for (const std::string& name : level["environment"].keys()) {
        const toml_value value = level["environment"][name];
        if (name.empty() || name.find('=') != name.npos) value.fail("is not the name of a variable");
        made_.program.environment[name] = expanded(value, word_of(value));
      }
    }
  }

  static std::string word_of(const toml_value& value) {
    if (!value.is_number()) return value.text();
    const double number = value.number();
    return number == std::floor(number) ? std::to_string(value.integer()) : fmt::format("{}", number);
  }

  static std::optional<pattern> pattern_of(const toml_value& value, unsigned groups) {
    if (!value) return std::nullopt;
    const std::string expression = value.text();
    try {
      return pattern(expression, groups);
    } catch (const std::runtime_error& mistake) {
      value.fail(mistake.what());
    }
  }

  void read_checks() {
    made_.check = setting("check").boolean_or(true);
    made_.output_file = path(setting("output_file"));
    made_.within = {setting("tolerance").number_or(0, {.min = 0, .max = 1}),
                    setting("absolute_tolerance").number_or(0, support::not_negative)};
    for (const toml_value& level : levels_) {
      for (const toml_value& item : level["ignore"].items()) {
        if (auto found = pattern_of(item, 0)) made_.ignored.push_back(*std::move(found));
      }
    }
    made_.time = pattern_of(setting("time"), 1);
    made_.joules = pattern_of(setting("joules"), 1);
    made_.where_pattern = pattern_of(setting("where_pattern"), 1);
    if (const toml_value unit = setting("time_unit")) {
      made_.time_unit = std::array{1.0, 1e-3, 1e-6, 1e-9}[unit.choice({"s", "ms", "us", "ns"})];
    }
  }

  std::vector<toml_value> levels_;
  std::string group_;
  std::string folder_;
  variant made_;
};

/// `table` is absent if the file has no groups.
group read_group(const toml_value& top, const toml_value& table, const std::string& folder) {
  table.allow_only(with_settings({"name", "note", "baseline", "variant"}));
  group made{table ? variant_reader::name_of(table) : "", table["note"].text_or(""), {}};
  for (const toml_value& level : {top, table}) {
    for (const toml_value& own : level["variant"].tables()) {
      made.variants.push_back(variant_reader({top, table, own}, made.name, folder).read());
    }
  }
  const toml_value& place = table ? table : top;
  if (made.variants.empty()) place.fail("has no [[variant]]");
  if (const std::string mistake = mistake_in(made); !mistake.empty()) place.fail(mistake);
  if (const toml_value baseline = table["baseline"] ? table["baseline"] : top["baseline"]) {
    made.baseline = baseline.choice(names_in(made));
  }
  return made;
}

}  // namespace

plan read_plan(const std::string& file) {
  const toml_value top = support::read_toml(file);
  top.check_version(1);
  top.allow_only(with_settings({"version", "title", "note", "rules", "baseline", "group", "variant"}));
  plan made{top["title"].text_or(""), top["note"].text_or(""), {}, {}};
  for (const toml_value& rules : top["rules"].items()) made.rule_files.push_back(rules.path());
  std::vector<toml_value> tables = top["group"].tables();
  if (!top["group"]) tables.push_back(top["group"]);
  if (tables.empty()) top["group"].fail("is empty");
  std::set<std::string> names;
  std::size_t variants = 0;
  for (const toml_value& table : tables) {
    variants += top["variant"].items().size() + table["variant"].items().size();
    if (variants > most_variants) top.fail(fmt::format("has more than {} variants in all", most_variants));
    made.groups.push_back(read_group(top, table, file.substr(0, file.rfind('/') + 1)));
    if (!names.insert(made.groups.back().name).second) table["name"].fail("is that of an earlier group");
  }
  return made;
}

}  // namespace yoke::compare
