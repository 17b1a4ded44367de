#include "compare/own_report.hpp"

#include <algorithm>
#include <span>

#include "compare/items.hpp"

namespace yoke::compare {
namespace {

struct unit {
  std::string_view names;
  double factor;
};

constexpr unit time_units[] = {{" s sec secs second seconds ", 1},
                               {" ms msec msecs millisecond milliseconds ", 1e-3},
                               {" us µs μs usec usecs microsecond microseconds ", 1e-6},
                               {" ns nsec nanosecond nanoseconds ", 1e-9},
                               {" min minute minutes ", 60}};
constexpr unit energy_units[] = {
    {" J joules ", 1}, {" mJ ", 1e-3}, {" uJ µJ μJ ", 1e-6}, {" kJ ", 1e3}, {" Wh ", 3600}};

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

/// The number in the first group. Its unit is the second group, or else the word after it.
quantity quantity_in(const found_line& found, std::span<const unit> units, double factor) {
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
  const std::string spaced = std::string(" ").append(word) + ' ';
  for (const unit& each : units) {
    if (each.names.find(spaced) != each.names.npos)
      return {*value.number * each.factor, std::max(end, word.end())};
  }
  return {*value.number * factor, end};
}

}  // namespace

own_report read_own_report(const support::outcome& run, const variant& own) {
  own_report said;
  if (const auto found = last_match(own.time, run))
    said.seconds = quantity_in(*found, time_units, own.time_unit).value;
  if (const auto found = last_match(own.joules, run))
    said.joules = quantity_in(*found, energy_units, 1).value;
  if (const auto found = last_match(own.where_pattern, run)) said.where = trimmed(found->groups[1]);
  return said;
}

void blank_own_report(std::string& line, const variant& own) {
  // The patterns may overlap, so all are matched first.
  std::vector<std::string_view> parts;
  const auto note = [&](const std::optional<pattern>& wanted, std::span<const unit> units) {
    if (const auto groups = wanted ? wanted->find(line) : std::nullopt) {
      parts.emplace_back(groups->front().begin(), quantity_in({line, *groups}, units, 1).end);
    }
  };
  note(own.time, time_units);
  note(own.joules, energy_units);
  note(own.where_pattern, {});
  for (const std::string_view part : parts)
    std::fill_n(line.begin() + (part.data() - line.data()), part.size(), ' ');
}

}  // namespace yoke::compare
