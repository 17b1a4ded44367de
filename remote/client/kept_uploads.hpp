// Programs often upload the same bytes to the same place at every step. Both ends keep the latest uploads of
// middling size, so that a repeat costs a comparison here and nothing on the link.
#pragma once

#include <cstdint>
#include <span>

namespace yoke::remote {

struct stream;

/// Smaller uploads cost little to send, and larger ones go over several connections.
bool is_worth_keeping(std::size_t size);

void upload_and_keep(std::uint64_t address, std::span<const std::byte> data, const stream& in, bool blocking);

}  // namespace yoke::remote
