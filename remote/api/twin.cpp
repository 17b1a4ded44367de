#include "api/twin.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "api/protocol.hpp"

namespace yoke::remote {
namespace {

/// A bit for each of the 8 bytes in which two words differ.
std::uint64_t differing_bytes(const std::byte* first, const std::byte* second) {
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  std::uint64_t words[2];
  std::memcpy(&words[0], first, 8);
  std::memcpy(&words[1], second, 8);
  const std::uint64_t difference = words[0] ^ words[1];
  const std::uint64_t high_bits = (difference | ((difference & low_bits) + low_bits)) & ~low_bits;
  return high_bits * 0x0002040810204081 >> 56;
}

}  // namespace

void write_changes(const patch& given, std::byte* to) {
  for (unsigned word = 0; word < std::size(given.changed); ++word) {
    if (given.changed[word] == ~std::uint64_t{0}) {
      std::memcpy(to + word * 64, given.data + word * 64, 64);
      continue;
    }
    for (std::uint64_t left = given.changed[word]; left != 0; left &= left - 1) {
      const unsigned byte = word * 64 + std::countr_zero(left);
      to[byte] = given.data[byte];
    }
  }
}

void append_whole(std::uint64_t address, std::span<const std::byte> bytes, std::vector<patch>& patches) {
  for (std::size_t at = 0; at < bytes.size(); at += patch::bytes) {
    const std::size_t size = std::min<std::size_t>(patch::bytes, bytes.size() - at);
    patch& made = patches.emplace_back(patch{address + at, {}, {}});
    std::memcpy(made.data, &bytes[at], size);
    for (std::size_t first = 0; first < size; first += 64)
      made.changed[first / 64] = ~std::uint64_t{0} >> (64 - std::min<std::size_t>(64, size - first));
  }
}

void check_inside(const patch& given, address_range memory) {
  bool inside = memory.holds(given.address);
  for (std::size_t byte = memory.start + memory.size - given.address; inside && byte < patch::bytes; ++byte)
    inside = !given.changes(static_cast<unsigned>(byte));
  if (!inside) throw protocol_error("a patch lies outside shared memory");
}

// Pages from calloc cost nothing until they are written.
twin::twin(std::uint64_t address, std::size_t size)
    : address_(address), size_(size), bytes_(static_cast<std::byte*>(std::calloc(size + patch::bytes, 1))) {
  if (!bytes_) throw std::bad_alloc();
}

void twin::compare(std::size_t offset, std::span<const std::byte> now, std::vector<patch>& found) {
  constexpr std::size_t page = 4096;
  std::byte* const agreed = bytes_.get() + offset;
  for (std::size_t first = 0; first < now.size(); first += page) {
    const std::size_t last = std::min(first + page, now.size());
    if (std::memcmp(now.data() + first, agreed + first, last - first) == 0) continue;
    for (std::size_t at = first; at < last; at += patch::bytes) {
      const std::size_t size = std::min<std::size_t>(patch::bytes, last - at);
      patch made{address_ + offset + at, {}, {}};
      std::memcpy(made.data, now.data() + at, size);
      std::memcpy(made.data + size, agreed + at + size, patch::bytes - size);
      if (std::memcmp(made.data, agreed + at, size) == 0) continue;
      for (unsigned byte = 0; byte < patch::bytes; byte += 8)
        made.changed[byte / 64] |= differing_bytes(made.data + byte, agreed + at + byte) << byte % 64;
      std::memcpy(agreed + at, made.data, size);
      found.push_back(made);
    }
  }
}

void twin::apply(const patch& given, std::byte* memory) {
  const std::uint64_t offset = given.address - address_;
  check_inside(given, {address_, size_});
  write_changes(given, bytes_.get() + offset);
  if (memory != nullptr) write_changes(given, memory + offset);
}

std::vector<patch> room_for_patches(std::size_t size) {
  if (size % sizeof(patch) != 0 || size / sizeof(patch) > most_patches)
    throw protocol_error("patches of a wrong size");
  return std::vector<patch>(size / sizeof(patch));
}

}  // namespace yoke::remote
