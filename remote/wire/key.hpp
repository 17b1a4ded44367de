// Secrets, and the file that holds a server's key.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

namespace yoke::remote {

using secret = std::array<unsigned char, 32>;

/// Fills `bytes` from the system's generator.
void randomise(std::span<unsigned char> bytes);

std::string to_hex(std::span<const unsigned char> bytes);

/// False unless `text` is exactly the digits of `bytes`.
bool from_hex(std::string_view text, std::span<unsigned char> bytes);

/// Reads 64 hex digits in either case, with any white space and a byte-order mark. Throws `link_error`, whose
/// text never quotes the key.
secret parse_key(std::string_view text);

/// Throws `link_error`, naming the file.
secret read_key(const std::string& file);

}  // namespace yoke::remote
