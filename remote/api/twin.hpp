// Making and applying patches.
#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "api/patch.hpp"
#include "api/ranges.hpp"

namespace yoke::remote {

/// Memory is compared, and patches are sent, in pieces of this size.
inline constexpr std::size_t patch_piece = std::size_t{512} << 10;
inline constexpr std::size_t most_patches = patch_piece / patch::bytes;

/// What both ends last agreed that some shared memory holds. It starts as zeros.
class twin {
 public:
  twin(std::uint64_t address, std::size_t size);

  /// Appends a patch for each block where `now`, the memory from `offset` on, differs, and takes its bytes.
  /// Others may write to `now` meanwhile.
  void compare(std::size_t offset, std::span<const std::byte> now, std::vector<patch>& found);

  /// Writes the changed bytes, and no others, here and to `memory` unless that is null. Throws
  /// `protocol_error` if any lies outside.
  void apply(const patch& given, std::byte* memory);

  [[nodiscard]] std::span<std::byte> bytes() const { return {bytes_.get(), size_}; }

 private:
  struct release {
    void operator()(std::byte* bytes) const { std::free(bytes); }
  };

  std::uint64_t address_;
  std::size_t size_;
  std::unique_ptr<std::byte, release> bytes_;
};

/// Appends patches that set all of `bytes`, which are at `address`.
void append_whole(std::uint64_t address, std::span<const std::byte> bytes, std::vector<patch>& patches);

/// Throws `protocol_error` if the patch changes a byte outside `memory`.
void check_inside(const patch& given, address_range memory);

/// Writes the changed bytes, and no others.
void write_changes(const patch& given, std::byte* to);

/// For a message with `size` bytes of them. Throws `protocol_error` if there is no such message.
std::vector<patch> room_for_patches(std::size_t size);

}  // namespace yoke::remote
