#include "support/suggest.hpp"

#include <algorithm>
#include <cctype>
#include <cstddef>

namespace yoke::support {
namespace {

std::string folded(std::string_view name) {
  std::string text;
  for (const unsigned char c : name) text += c == '-' || c == ' ' ? '_' : static_cast<char>(std::tolower(c));
  return text;
}

/// The fewest insertions, deletions, changes and swaps of neighbours that turn one text into the other.
std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  for (std::size_t i = 0; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        row[j] = i + j;
        continue;
      }
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view typed, const std::vector<std::string_view>& known) {
  const std::string wanted = folded(typed.substr(0, 100));
  std::string_view nearest;
  std::size_t least = wanted.size() / 3 + 1;
  for (const std::string_view name : known) {
    const std::string candidate = folded(name);
    // As in "depth" for "optical_depth".
    const bool part = wanted.size() >= 4 && candidate.find(wanted) != candidate.npos;
    const std::size_t distance = std::min(edit_distance(wanted, candidate), part ? wanted.size() / 3 : least);
    // Of two that are as near, "tun" is more likely to be "tune" than "run".
    if (distance < least || (distance == least && !nearest.empty() && candidate.starts_with(wanted))) {
      least = distance;
      nearest = name;
    }
  }
  if (!nearest.empty()) return std::string("did you mean ").append(nearest) + '?';
  if (known.empty()) return "there is none to choose from";
  std::string text = known.size() == 1 ? "the only choice is " : "the choices are ";
  for (std::size_t i = 0; i < known.size(); ++i) {
    text.append(i == 0 ? "" : i + 1 == known.size() ? " and " : ", ").append(known[i]);
  }
  return text;
}

}  // namespace yoke::support
