#include "compare/plan.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "support/suggest.hpp"

namespace yoke::compare {
namespace {

variant from_words(const std::vector<std::string>& words) {
  if (words.size() < 2 || words[0].empty() || words[1].empty()) {
    throw std::runtime_error("--variant takes a name, a command in quotes, and any sources");
  }
  variant made;
  made.name = words[0];
  made.program.arguments = shell_command(words[1]);
  made.sources.assign(words.begin() + 2, words.end());
  for (const std::string& source : made.sources) {
    if (::access(source.c_str(), F_OK) == 0) continue;
    throw std::runtime_error(fmt::format(
        "--variant {}: there is no source {}; a command with arguments goes in quotes", made.name, source));
  }
  return made;
}

template <class T>
void override_with(T& setting, const std::optional<T>& value, const char* option, double least, double most) {
  if (!value) return;
  if (!(*value >= least && *value <= most)) {
    throw std::runtime_error(fmt::format("{} must be from {} to {}, not {}", option, least, most, *value));
  }
  setting = *value;
}

void apply(const request& asked, variant& to) {
  override_with(to.runs, asked.runs, "--runs", 1, most_runs);
  override_with(to.warmup, asked.warmup, "--warmup", 0, most_runs);
  override_with(to.limits.seconds, asked.timeout, "--timeout", 0, HUGE_VAL);
  override_with(to.within.relative, asked.tolerance, "--tolerance", 0, 1);
  override_with(to.within.absolute, asked.absolute_tolerance, "--absolute-tolerance", 0, HUGE_VAL);
  for (const std::string& expression : asked.ignored) to.ignored.emplace_back(expression);
  if (!asked.time.empty()) to.time.emplace(asked.time, 1);
  if (asked.no_check) to.check = false;
}

void choose_baseline(group& in, const std::string& name) {
  const std::vector<std::string_view> names = names_in(in);
  in.baseline = std::find(names.begin(), names.end(), name) - names.begin();
  if (in.baseline < names.size()) return;
  throw std::runtime_error(fmt::format("--baseline {} names no variant{}{}; {}", name,
                                       in.name.empty() ? "" : " of ", in.name,
                                       support::suggestion(name, names)));
}

/// Names of groups narrow the groups, and names of variants the variants. Baselines stay.
void keep_only(plan& whole, const std::vector<std::string>& wanted) {
  std::set<std::string> groups, variants, known;
  for (const group& each : whole.groups) {
    const auto note = [&](const std::string& name, std::set<std::string>& kind) {
      if (!name.empty()) known.insert(name);
      if (std::find(wanted.begin(), wanted.end(), name) != wanted.end()) kind.insert(name);
    };
    note(each.name, groups);
    for (const variant& one : each.variants) note(one.name, variants);
  }
  for (const std::string& name : wanted) {
    if (known.contains(name)) continue;
    throw std::runtime_error(fmt::format("--only {} names no group or variant; {}", name,
                                         support::suggestion(name, {known.begin(), known.end()})));
  }
  if (!groups.empty())
    std::erase_if(whole.groups, [&](const group& each) { return !groups.contains(each.name); });
  if (variants.empty()) return;
  for (group& each : whole.groups) {
    const std::string baseline = each.variants[each.baseline].name;
    std::erase_if(each.variants,
                  [&](const variant& one) { return one.name != baseline && !variants.contains(one.name); });
    choose_baseline(each, baseline);
  }
}

}  // namespace

std::vector<std::string> shell_command(const std::string& line) { return {"/bin/sh", "-c", line}; }

std::vector<std::string_view> names_in(const group& listed) {
  std::vector<std::string_view> names;
  names.reserve(listed.variants.size());
  for (const variant& each : listed.variants) names.emplace_back(each.name);
  return names;
}

std::string mistake_in(const group& checked) {
  std::set<std::string_view> names;
  for (const variant& each : checked.variants) {
    const variant& first = checked.variants.front();
    if (!names.insert(each.name).second) return fmt::format("has two variants named {}", each.name);
    if (each.time.has_value() != first.time.has_value() ||
        each.joules.has_value() != first.joules.has_value()) {
      return fmt::format("would measure {} and {} in different ways; set time and joules for all or for none",
                         first.name, each.name);
    }
    if (each.joules && !each.time) return "sets joules, so it must set time too, for the same region";
  }
  return "";
}

plan make_plan(const request& asked) {
  if (asked.file.empty() && asked.variants.empty()) {
    throw std::runtime_error(
        "nothing to compare; give a TOML file, or --variant NAME COMMAND [SOURCE...] for each");
  }
  if (!asked.file.empty() && !asked.variants.empty())
    throw std::runtime_error("give a file or --variant, not both");
  plan whole = asked.file.empty() ? plan{.title = "", .note = "", .rule_files = {}, .groups = {{}}}
                                  : read_plan(asked.file);
  whole.rule_files.insert(whole.rule_files.end(), asked.rule_files.begin(), asked.rule_files.end());
  for (const auto& words : asked.variants) whole.groups[0].variants.push_back(from_words(words));
  for (group& each : whole.groups) {
    for (variant& one : each.variants) apply(asked, one);
    if (!asked.baseline.empty()) choose_baseline(each, asked.baseline);
    if (const std::string mistake = mistake_in(each); !mistake.empty())
      throw std::runtime_error("the comparison " + mistake);
  }
  keep_only(whole, asked.only);
  return whole;
}

}  // namespace yoke::compare
