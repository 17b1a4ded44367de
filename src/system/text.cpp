#include "system/text.hpp"

#include <algorithm>

namespace yoke::detail {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::vector<std::string_view> fields(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> result;
  for (auto first = text.find_first_not_of(separators); first != std::string_view::npos;) {
    const auto last = text.find_first_of(separators, first);
    result.push_back(text.substr(first, last - first));
    first = text.find_first_not_of(separators, last);
  }
  return result;
}

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char next : text) hash = (hash ^ static_cast<unsigned char>(next)) * 0x100000001B3;
  return hash;
}

std::string hexadecimal(std::uint64_t value) {
  char digits[16];
  return {+digits, std::to_chars(std::begin(digits), std::end(digits), value, 16).ptr};
}

}  // namespace yoke::detail
