#include "wire/key.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include <charconv>

#include "wire/link.hpp"
#include "wire/system.hpp"

namespace yoke::remote {

void randomise(std::span<unsigned char> bytes) {
  if (getentropy(bytes.data(), bytes.size()) != 0)
    throw link_error("no random numbers: " + error_text(errno));
}

std::string to_hex(std::span<const unsigned char> bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) text += {digits[byte >> 4], digits[byte & 15]};
  return text;
}

bool from_hex(std::string_view text, std::span<unsigned char> bytes) {
  if (text.size() != 2 * bytes.size()) return false;
  for (unsigned char& each : bytes) {
    if (std::from_chars(text.data(), text.data() + 2, each, 16).ptr != text.data() + 2) return false;
    text.remove_prefix(2);
  }
  return true;
}

secret parse_key(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.find('\0') != std::string_view::npos) throw link_error("it is not plain text (is it UTF-16?)");
  secret key{};
  std::size_t digits = 0;
  int line = 1;
  for (const char& c : text) {
    if (c == '\n') ++line;
    if (std::string_view(" \t\r\n").find(c) != std::string_view::npos) continue;
    unsigned value = 0;
    if (std::from_chars(&c, &c + 1, value, 16).ec != std::errc{}) {
      throw link_error("line " + std::to_string(line) + " has something other than hex digits");
    }
    if (digits < 2 * key.size()) key[digits / 2] = static_cast<unsigned char>(key[digits / 2] << 4 | value);
    ++digits;
  }
  if (digits != 2 * key.size()) throw link_error("it has " + std::to_string(digits) + " hex digits");
  return key;
}

secret read_key(const std::string& file) {
  const descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> text{};
  std::size_t size = 0;
  ssize_t got = opened ? 1 : -1;
  while (opened && size < text.size() && got != 0) {
    got = read(opened.get(), text.data() + size, text.size() - size);
    if (got < 0 && errno != EINTR) break;
    if (got > 0) size += static_cast<std::size_t>(got);
  }
  if (got < 0) throw link_error("cannot read the key file " + file + ": " + error_text(errno));
  try {
    if (size == text.size()) throw link_error("it is far too long");
    return parse_key({text.data(), size});
  } catch (const link_error& failure) {
    throw link_error(file + " is not a key of 64 hex digits: " + failure.what());
  }
}

}  // namespace yoke::remote
