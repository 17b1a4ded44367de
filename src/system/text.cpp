#include "system/text.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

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

std::optional<std::size_t> parse_bytes(std::string_view text) {
  const std::string lowered = lowercase(trimmed(text));
  const std::string_view value = lowered;
  const auto digits = std::min(value.find_first_not_of("0123456789."), value.size());
  const auto amount = parse_number<double>(value.substr(0, digits));
  std::string_view unit = trimmed(value.substr(digits));
  int exponent = 0;
  if (const auto prefix = std::string_view("kmgt").find_first_of(unit.substr(0, 1));
      prefix != std::string_view::npos) {
    exponent = 10 * static_cast<int>(prefix + 1);
    unit.remove_prefix(unit.substr(1).starts_with('i') ? 2 : 1);
  }
  if (!amount || !(unit.empty() || unit == "b")) return std::nullopt;
  // "1.5" is a size whose unit was forgotten.
  if (exponent == 0 && *amount != std::floor(*amount)) return std::nullopt;
  const double bytes = std::ldexp(*amount, exponent);
  if (bytes >= std::ldexp(1.0, std::numeric_limits<std::size_t>::digits)) return std::nullopt;
  return static_cast<std::size_t>(bytes);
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
