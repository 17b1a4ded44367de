#include "compare/items.hpp"

#include <algorithm>
#include <charconv>
#include <string>

namespace yoke::compare {
namespace {

constexpr std::string_view blanks = " \t\r\v\f";

bool in_word(char c) {
  return is_digit(c) || c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z') || (c & 0x80) != 0;
}

}  // namespace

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

item leading_number(std::string_view text) {
  const std::size_t sign = text.starts_with('+') ? 1 : 0;
  const std::size_t first = text.starts_with('-') ? 1 : sign;
  if (first >= text.size() || (!is_digit(text[first]) && text[first] != '.')) return {};
  const std::string_view window = text.substr(sign, 400);
  std::string spelled(window.substr(0, window.find_first_not_of("0123456789+-.eEdD")));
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

}  // namespace yoke::compare
