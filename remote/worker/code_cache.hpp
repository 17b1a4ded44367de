// Device code that clients have sent, in files that all workers share. Failing to keep or find it is no
// error.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "api/operations.hpp"

namespace yoke::remote {

/// Empty unless `folder` has code with this hash.
std::vector<std::byte> find_code(const std::filesystem::path& folder, const code_hash& hash);

/// Under the hash that it really has. Then drops the least recently used files over `most_bytes` in all.
void keep_code(const std::filesystem::path& folder, std::span<const std::byte> image,
               std::uintmax_t most_bytes = std::uintmax_t{4} << 30);

}  // namespace yoke::remote
