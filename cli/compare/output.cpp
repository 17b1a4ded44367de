#include "compare/output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compare/items.hpp"
#include "compare/own_report.hpp"
#include "support/format.hpp"

namespace yoke::compare {
namespace {

/// The lines of an output that count.
class line_reader {
 public:
  line_reader(std::string_view text, const variant& author, const variant& other)
      : rest_(text), author_(author), other_(other) {}

  /// Empty at the end, and valid until the next call.
  std::string_view next() {
    while (!rest_.empty()) {
      line_ = take_line(rest_);
      ++number;
      if (is_ignored_by(author_) || is_ignored_by(other_)) continue;
      blank_own_report(line_, author_);
      if (!trimmed(line_).empty()) return trimmed(line_);
    }
    return {};
  }

  std::size_t number = 0;

 private:
  bool is_ignored_by(const variant& one) const {
    return std::any_of(one.ignored.begin(), one.ignored.end(),
                       [this](const pattern& each) { return each.find(line_).has_value(); });
  }

  std::string_view rest_;
  std::string line_;
  const variant& author_;
  const variant& other_;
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
  agreement result;
  for (line_reader mine(output, own, reference), theirs(expected, reference, own); result.difference.empty();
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

}  // namespace yoke::compare
