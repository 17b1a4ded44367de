#include "compare/own_report.hpp"

#include <algorithm>
#include <span>

#include "compare/items.hpp"
#include "effort/rules.hpp"

namespace yoke::compare {
namespace {

struct unit {
  std::string_view names;
  double factor;
};

// Names of under three letters keep their case, since mJ is not MJ.
constexpr unit time_units[] = {{" s sec secs second seconds ", 1},
                               {" ms Ms MS msec msecs millis millisecond milliseconds ", 1e-3},
                               {" us µs μs usec usecs micros microsecond microseconds ", 1e-6},
                               {" ns nsec nsecs nanos nanosecond nanoseconds ", 1e-9},
                               {" min mins minute minutes ", 60},
                               {" h hr hrs hour hours ", 3600}};
constexpr unit energy_units[] = {{" J joule joules ", 1},
                                 {" mJ millijoules ", 1e-3},
                                 {" uJ µJ μJ uj microjoules ", 1e-6},
                                 {" nJ ", 1e-9},
                                 {" kJ KJ kilojoules ", 1e3},
                                 {" MJ ", 1e6},
                                 {" mwh ", 3.6},
                                 {" Wh ", 3600},
                                 {" kwh ", 3.6e6}};

std::optional<double> factor_of(std::string_view word, std::span<const unit> units) {
  const std::string spaced = ' ' + (word.size() < 3 ? std::string(word) : effort::lowered(word)) + ' ';
  for (const unit& each : units) {
    if (each.names.find(spaced) != each.names.npos) return each.factor;
  }
  return std::nullopt;
}

/// The unit that ends a label, as in "Time (ms):", "elapsed_us =" or "Time in milliseconds:".
std::optional<double> factor_in_label(std::string_view label, std::span<const unit> units) {
  constexpr std::string_view between = " \t:=()[]_/,-\"'";
  label = label.substr(0, label.find_last_not_of(between) + 1);
  const std::size_t start = label.find_last_of(between) + 1;
  const std::string_view before = label.substr(0, start), word = label.substr(start);
  // "min" is more often the least, and in "5 ms, 7" the unit is another number's.
  const std::size_t last = before.find_last_not_of(" (");
  const bool taken = last != before.npos && is_digit(before[last]) && !before.ends_with('(');
  return taken || effort::lowered(word) == "min" ? std::nullopt : factor_of(word, units);
}

struct found_line {
  std::string_view line;
  std::vector<std::string_view> groups;
};

std::optional<found_line> last_match(const std::optional<pattern>& wanted, const support::outcome& run) {
  std::optional<found_line> last;
  for (std::string_view rest : {std::string_view(run.output), std::string_view(run.errors)}) {
    while (wanted && !rest.empty()) {
      const std::string_view line = take_line(rest);
      if (auto groups = wanted->find(line)) last = {line, *std::move(groups)};
    }
    if (last) break;
  }
  return last;
}

struct quantity {
  std::optional<double> value;
  const char* end;  ///< Of the match, or of a unit beyond it.
};

/// The number in the first group. Its unit is the second group, the word after it, `stated`, or its label's.
quantity quantity_in(const found_line& found, std::span<const unit> units,
                     std::optional<double> stated = {}) {
  const char* end = found.groups[0].end();
  const item value = leading_number(trimmed(found.groups[1]));
  if (!value.number || *value.number < 0) return {std::nullopt, end};
  const std::string_view rest(value.text.end(), found.line.end());
  // None of 1,234 and 1:23 and 1m23s is one number.
  if (rest.size() > 1 && std::string_view(",:mh").find(rest[0]) != rest.npos && is_digit(rest[1]))
    return {std::nullopt, end};
  std::string_view after =
      trimmed(found.groups.size() > 2 && !found.groups[2].empty() ? found.groups[2] : rest);
  if (after.starts_with('(') || after.starts_with('[')) after.remove_prefix(1);
  const std::string_view word = take_item(after).text;
  if (const std::optional<double> factor = factor_of(word, units)) {
    // Nor is 1 min 23 s.
    const bool goes_on = *factor >= 60 && take_item(after).number && factor_of(take_item(after).text, units);
    return {goes_on ? std::nullopt : std::optional(*value.number * *factor), std::max(end, word.end())};
  }
  if (!stated) stated = factor_in_label({found.line.begin(), value.text.begin()}, units);
  return {*value.number * stated.value_or(1), end};
}

}  // namespace

own_report read_own_report(const support::outcome& run, const variant& own) {
  own_report said;
  if (const auto found = last_match(own.time, run))
    said.seconds = quantity_in(*found, time_units, own.time_unit).value;
  if (const auto found = last_match(own.joules, run)) said.joules = quantity_in(*found, energy_units).value;
  if (const auto found = last_match(own.where_pattern, run)) said.where = trimmed(found->groups[1]);
  return said;
}

void blank_own_report(std::string& line, const variant& own) {
  // The patterns may overlap, so all are matched first.
  std::vector<std::string_view> parts;
  const auto note = [&](const std::optional<pattern>& wanted, std::span<const unit> units) {
    if (const auto groups = wanted ? wanted->find(line) : std::nullopt) {
      parts.emplace_back(groups->front().begin(), quantity_in({line, *groups}, units).end);
    }
  };
  note(own.time, time_units);
  note(own.joules, energy_units);
  note(own.where_pattern, {});
  for (const std::string_view part : parts)
    std::fill_n(line.begin() + (part.data() - line.data()), part.size(), ' ');
}

}  // namespace yoke::compare
