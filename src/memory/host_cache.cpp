#include "memory/host_cache.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <string>
#include <utility>

#include "yoke/cpu/primitives.hpp"
#include "yoke/cpu/team.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail {
namespace {

constexpr std::size_t least_bytes = std::size_t{128} << 10;  // malloc keeps smaller ones itself.
constexpr std::size_t most_bytes = std::size_t{128} << 20;   // In all.

struct kept_block {
  void* memory = nullptr;
  std::size_t bytes = 0;
};

// Only ever tried, so that neither a busy thread nor a fork can hold a caller up.
constinit std::mutex in_use;
constinit std::array<kept_block, 8> kept{};  // Newest first.

std::size_t page_bytes() {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return bytes;
}

/// Blocks on huge pages start a few small pages into the first, each at another place. Otherwise equal
/// indices of all arrays share the low 21 bits of their physical addresses, and an Intel core makes a load
/// from one wait for a store to another: a stencil took 1.7 times as long.
void* allocate_staggered(std::size_t bytes) {
  static std::atomic<std::size_t> turn{0};
  const std::size_t lead = turn++ % 16 * round_up(std::size_t{28} << 10, page_bytes());
  return static_cast<std::byte*>(allocate_host(lead + bytes)) + lead;
}

void* allocate_block(std::size_t bytes) {
  const std::size_t pages = whole_pages(bytes);
  if (pages == 0) return allocate_host(bytes);
  if (pages >= least_on_huge_pages) return allocate_staggered(pages);
  void* const block = std::aligned_alloc(page_bytes(), pages);
  if (block == nullptr) throw failure("out of host memory for " + std::to_string(bytes) + " bytes");
  return block;
}

void free_block(const kept_block& block) {
  const bool staggered = whole_pages(block.bytes) >= least_on_huge_pages;
  const std::size_t lead = staggered ? reinterpret_cast<std::uintptr_t>(block.memory) % huge_page : 0;
  std::free(static_cast<std::byte*>(block.memory) - lead);
}

void free_beyond(std::size_t room) {
  std::size_t total = 0;
  for (kept_block& each : kept) {
    total += each.bytes;
    if (total > room) free_block(std::exchange(each, {}));
  }
}

}  // namespace

std::size_t whole_pages(std::size_t bytes) {
  constexpr std::size_t most_shared = std::size_t{64} << 10;  // Pinning so little measured no faster.
  return bytes <= most_shared ? 0 : round_up(bytes, page_bytes());
}

void* take_host_block(std::size_t bytes) {
  if (bytes < least_bytes) return allocate_block(bytes);
  if (const std::unique_lock lock(in_use, std::try_to_lock); lock) {
    auto* const found = std::ranges::find(kept, bytes, &kept_block::bytes);
    if (found != kept.end()) {
      std::rotate(found, found + 1, kept.end());
      return std::exchange(kept.back(), {}).memory;
    }
    // The program has moved on to other sizes, and what is kept should not add to its peak.
    if (bytes > most_bytes) free_beyond(0);
  }
  return allocate_block(bytes);
}

void return_host_block(void* block, std::size_t bytes) noexcept {
  if (bytes < least_bytes || bytes > most_bytes) return free_block({block, bytes});
  const std::unique_lock lock(in_use, std::try_to_lock);
  if (!lock) return free_block({block, bytes});
  free_block(std::exchange(kept.back(), {block, bytes}));
  std::rotate(kept.begin(), kept.end() - 1, kept.end());
  free_beyond(most_bytes);
}

void trim_host_blocks() noexcept {
  if (const std::unique_lock lock(in_use, std::try_to_lock); lock) free_beyond(0);
}

}  // namespace yoke::detail
