#include "memory/host_cache.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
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

void free_beyond(std::size_t room) {
  std::size_t total = 0;
  for (kept_block& each : kept) {
    total += each.bytes;
    if (total > room) std::free(std::exchange(each, {}).memory);
  }
}

std::size_t page_bytes() {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return bytes;
}

void* allocate_block(std::size_t bytes) {
  const std::size_t pages = whole_pages(bytes);
  if (pages == 0) return allocate_host(bytes);
  // It aligns large blocks to huge pages by itself, and says why if there is no memory.
  constexpr std::size_t huge = std::size_t{8} << 20;
  void* const block = pages < huge ? std::aligned_alloc(page_bytes(), pages) : allocate_host(pages);
  if (block == nullptr) throw failure("out of host memory for " + std::to_string(bytes) + " bytes");
  return block;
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
  if (bytes < least_bytes || bytes > most_bytes) return std::free(block);
  const std::unique_lock lock(in_use, std::try_to_lock);
  if (!lock) return std::free(block);
  std::free(std::exchange(kept.back(), {block, bytes}).memory);
  std::rotate(kept.begin(), kept.end() - 1, kept.end());
  free_beyond(most_bytes);
}

void trim_host_blocks() noexcept {
  if (const std::unique_lock lock(in_use, std::try_to_lock); lock) free_beyond(0);
}

}  // namespace yoke::detail
