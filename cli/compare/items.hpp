// A program's output as lines, and a line as numbers and words.
#pragma once

#include <optional>
#include <string_view>

namespace yoke::compare {

/// A number, a word or one other character.
struct item {
  std::string_view text;
  std::optional<double> number;
};

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trimmed(std::string_view text);

/// Removes the first line from `text`, and returns it without its ending.
std::string_view take_line(std::string_view& text);

/// The decimal number that starts `text`, as C or Fortran prints it, if one does.
item leading_number(std::string_view text);

/// Removes the first item from `line`, which is trimmed, and trims it again.
item take_item(std::string_view& line);

}  // namespace yoke::compare
