// The name under which a server keeps device code.
#pragma once

#include <openssl/sha.h>

#include <span>

#include "api/operations.hpp"

namespace yoke::remote {

/// Smaller code costs less to send than to ask about.
inline constexpr std::size_t least_cached_code = std::size_t{256} << 10;

inline code_hash hash_of(std::span<const std::byte> image) {
  code_hash hash{};
  SHA256(reinterpret_cast<const unsigned char*>(image.data()), image.size(), hash.bytes);
  return hash;
}

}  // namespace yoke::remote
