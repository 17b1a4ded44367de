// Reading the short texts of environment variables and /proc, whatever the locale.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace yoke::detail {

inline constexpr std::string_view blanks = " \t\r\n";

std::string_view trimmed(std::string_view text);

std::string lowercase(std::string_view text);

/// The non-empty parts of `text` between any of `separators`.
std::vector<std::string_view> fields(std::string_view text, std::string_view separators);

/// A size such as "4096", "512M" or "1.5 GiB", in either case. K, M, G and T are powers of 1024.
std::optional<std::size_t> parse_bytes(std::string_view text);

/// FNV-1a, which unlike std::hash is the same in every release.
std::uint64_t stable_hash(std::string_view text);

std::string hexadecimal(std::uint64_t value);

/// The number that `text` spells in decimal, with no sign and nothing else but blanks around it.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('-')) return std::nullopt;
  T value{};
  const char* last = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), last, value);
  if (failure != std::errc{} || stop != last) return std::nullopt;
  return value;
}

}  // namespace yoke::detail
