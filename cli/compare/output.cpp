#include "compare/output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "support/format.hpp"

namespace yoke::compare {
namespace {

constexpr std::string_view blanks = " \t\r\v\f";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool in_word(char c) {
  return is_digit(c) || c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z') || (c & 0x80) != 0;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view take_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

/// A number, a word or one other character.
struct item {
  std::string_view text;
  std::optional<double> number;
};

/// The decimal number that starts `text`, as C or Fortran prints it.
item leading_number(std::string_view text) {
  const std::size_t sign = text.starts_with('+') ? 1 : 0;
  const std::size_t first = text.starts_with('-') ? 1 : sign;
  if (first >= text.size() || (!is_digit(text[first]) && text[first] != '.')) return {};
  std::string spelled(text.substr(sign, 400));
  spelled.resize(std::min(spelled.find_first_not_of("0123456789+-.eEdD"), spelled.size()));
  if (spelled.find('.') != spelled.npos)
    std::replace_if(spelled.begin(), spelled.end(), [](char c) { return c == 'd' || c == 'D'; }, 'e');
  double value = 0;
  const auto [stop, failure] = std::from_chars(spelled.data(), spelled.data() + spelled.size(), value);
  if (failure != std::errc{}) return {};
  return {text.substr(0, sign + (stop - spelled.data())), value};
}

item take_item(std::string_view& line) {
  item next = leading_number(line);
  // 1.5ms is a number and a unit, but 15af is a hash.
  if (next.number && next.text.size() < line.size() && in_word(line[next.text.size()]) &&
      next.text.find('.') == next.text.npos)
    next = {};
  if (!next.number) {
    const std::size_t size = std::find_if_not(line.begin(), line.end(), in_word) - line.begin();
    next.text = line.substr(0, std::max<std::size_t>(size, 1));
  }
  line = trimmed(line.substr(next.text.size()));
  return next;
}

/// The lines of an output that count.
class line_reader {
 public:
  line_reader(std::string_view text, const std::vector<const pattern*>& ignored)
      : rest_(text), ignored_(ignored) {}

  /// Empty at the end.
  std::string_view next() {
    while (!rest_.empty()) {
      const std::string_view line = take_line(rest_);
      ++number;
      const auto matches = [line](const pattern* each) { return each->find(line).has_value(); };
      if (!trimmed(line).empty() && std::none_of(ignored_.begin(), ignored_.end(), matches))
        return trimmed(line);
    }
    return {};
  }

  std::size_t number = 0;

 private:
  std::string_view rest_;
  const std::vector<const pattern*>& ignored_;
};

/// The part of `line` around `at`, in quotes.
std::string excerpt(std::string_view line, const char* at) {
  std::size_t from = std::max<std::ptrdiff_t>(at - line.data() - 30, 0),
              to = std::min(from + 70, line.size());
  while (from > 0 && (line[from] & 0xC0) == 0x80) --from;
  while (to < std::min(from + 80, line.size()) && (line[to] & 0xC0) == 0x80) ++to;
  return fmt::format("\"{}{}{}\"", from > 0 ? "..." : "", support::printable(line.substr(from, to - from)),
                     to < line.size() ? "..." : "");
}

/// Returns how the lines differ, or nothing.
std::string compare_lines(std::string_view line, std::string_view expected, const tolerance& within,
                          const std::string& reference, double& largest_error) {
  for (std::string_view mine = line, theirs = expected; !mine.empty() || !theirs.empty();) {
    const item a = take_item(mine), b = take_item(theirs);
    if (a.text == b.text) continue;
    std::string by;
    if (a.number && b.number) {
      const double gap = std::abs(*a.number - *b.number),
                   size = std::max(std::abs(*a.number), std::abs(*b.number));
      // Different integers this large can round to the same double.
      const bool blurred = size >= 0x1p53 && a.text.find_first_of(".eE") == a.text.npos &&
                           b.text.find_first_of(".eE") == b.text.npos;
      if (gap <= within.absolute && (!blurred || within.absolute > 0)) continue;
      if (gap <= within.relative * size && within.relative > 0) {
        largest_error = std::max(largest_error, gap / size);
        continue;
      }
      if (gap > 0)
        by = fmt::format(", a relative difference of {:.2g} against a tolerance of {}", gap / size,
                         within.relative);
    }
    return fmt::format("{} where {} has {}{}", excerpt(line, a.text.data()), reference,
                       excerpt(expected, b.text.data()), by);
  }
  return "";
}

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

/// The number in the first group. Its unit is the second group, or else the word after it.
std::optional<double> quantity(const std::optional<found_line>& found, std::span<const unit> units,
                               double factor) {
  if (!found) return std::nullopt;
  const item value = leading_number(trimmed(found->groups[1]));
  if (!value.number || *value.number < 0) return std::nullopt;
  const std::string_view rest(value.text.end(), found->line.end());
  // None of 1,234 and 1:23 and 1m23s is one number.
  if (rest.size() > 1 && std::string_view(",:mh").find(rest[0]) != rest.npos && is_digit(rest[1]))
    return std::nullopt;
  std::string_view after =
      trimmed(found->groups.size() > 2 && !found->groups[2].empty() ? found->groups[2] : rest);
  if (after.starts_with('(') || after.starts_with('[')) after.remove_prefix(1);
  const std::string word = fmt::format(" {} ", take_item(after).text);
  for (const unit& each : units) {
    if (each.names.find(word) != each.names.npos) factor = each.factor;
  }
  return *value.number * factor;
}

}  // namespace

agreement compare_outputs(std::string_view output, const variant& own, std::string_view expected,
                          const variant& reference) {
  const std::string other = own.name == reference.name ? "its first run" : reference.name;
  if (output.find('\0') != output.npos || expected.find('\0') != expected.npos) {
    const auto at =
        std::mismatch(output.begin(), output.end(), expected.begin(), expected.end()).first - output.begin();
    return {output == expected
                ? ""
                : fmt::format("its binary output differs from that of {} at byte {}", other, at),
            1};
  }
  std::vector<const pattern*> ignored;
  for (const variant* each : {&own, &reference}) {
    for (const pattern& one : each->ignored) ignored.push_back(&one);
    for (const auto* one : {&each->time, &each->joules, &each->where_pattern}) {
      if (*one) ignored.push_back(&**one);
    }
  }
  agreement result;
  for (line_reader mine(output, ignored), theirs(expected, ignored); result.difference.empty();
       ++result.compared) {
    const std::string_view a = mine.next(), b = theirs.next();
    if (a.empty() && b.empty()) break;
    if (a.empty()) {
      result.difference =
          fmt::format("its output ends where {} goes on with {}", other, excerpt(b, b.data()));
    } else if (b.empty()) {
      result.difference = fmt::format("line {} has {} where the output of {} has ended", mine.number,
                                      excerpt(a, a.data()), other);
    } else if (a != b) {
      const std::string how = compare_lines(a, b, own.within, other, result.largest_error);
      if (!how.empty()) result.difference = fmt::format("line {} has {}", mine.number, how);
    }
  }
  return result;
}

own_report read_own_report(const support::outcome& run, const variant& own) {
  const std::optional<found_line> place = last_match(own.where_pattern, run);
  return {quantity(last_match(own.time, run), time_units, own.time_unit),
          quantity(last_match(own.joules, run), energy_units, 1),
          std::string(place ? trimmed(place->groups[1]) : "")};
}

}  // namespace yoke::compare
