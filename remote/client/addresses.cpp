#include "client/addresses.hpp"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "api/lasting.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/servers.hpp"

namespace yoke::remote {
namespace {

constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;

void* pointer_to(address_range range) { return reinterpret_cast<void*>(range.start); }

bool claim(address_range range) {
  void* const got = mmap(pointer_to(range), range.size, PROT_NONE, anonymous | MAP_NORESERVE, -1, 0);
  if (got != pointer_to(range) && got != MAP_FAILED) munmap(got, range.size);
  return got == pointer_to(range);
}

/// The kernel leaves these bytes on the first stack, which is at the top of a process's addresses.
std::uint64_t end_of_addresses() { return std::bit_ceil(getauxval(AT_RANDOM)); }

struct reservations {
  std::map<std::pair<gpu_server*, bool>, address_space> spaces;
};
struct reserved_ranges : std::vector<address_range> {};
struct claimed_pages : free_list {};

/// Tries places far from where the kernel and the driver put things: first with 47-bit addresses, then with
/// the 39 of small Arm boards.
address_range agree_on(gpu_server& host, bool pinned) {
  constexpr std::uint64_t gib = std::uint64_t{1} << 30;
  constexpr int places = 12;
  const aimed at(host);
  for (const address_range first :
       {address_range{32768 * gib, 1024 * gib}, {128 * gib, 128 * gib}, {32 * gib, 32 * gib}}) {
    const std::uint64_t size = pinned ? first.size / 4 : first.size;
    for (int place = 0; place < places; ++place) {
      const address_range wish{first.start + place * first.size, size};
      if (!claim(wish)) continue;
      address_range got = wish;
      const int status = status_of([&] { server::reserve(pinned ? 1 : 0, &got.start, size); });
      if (status == 0 && got.start == wish.start) return got;
      munmap(pointer_to(wish), size);
      if (status == 0 && claim(got)) return got;
      if (status != CUDA_ERROR_OUT_OF_MEMORY) check(status);
    }
  }
  say_once("no range of addresses is free both here and on " + host.calls.wire().peer() +
           "; is `ulimit -v` set?");
  throw status_error(CUDA_ERROR_OUT_OF_MEMORY);
}

}  // namespace

std::uint64_t address_space::take(std::uint64_t size, std::uint64_t alignment, std::uint64_t wish) {
  const std::lock_guard lock(mutex_);
  if (wish != 0 && wish % alignment == 0 && free_.take_at({wish, size})) return wish;
  const std::optional<std::uint64_t> start = free_.take(size, alignment);
  if (!start) throw status_error(CUDA_ERROR_OUT_OF_MEMORY);
  return *start;
}

void address_space::give(address_range range) {
  const std::lock_guard lock(mutex_);
  free_.give(range);
}

address_space& reserved_for(gpu_server& host, bool pinned) {
  const locked<reservations> all;
  if (const auto found = all->spaces.find({&host, pinned}); found != all->spaces.end()) return found->second;
  const address_range range = agree_on(host, pinned);
  locked<reserved_ranges>()->push_back(range);
  if (pinned) host.pinned.watch(range);
  address_space& made = all->spaces[{&host, pinned}];
  // Pinned memory is shared, at a cost to every wait, once uploaded data seems to point into it. Near the
  // start of its range, two small integers side by side often would.
  const std::uint64_t skipped = pinned ? 0x8800'0000 : 0;
  made.give({range.start + skipped, range.size - skipped});
  return made;
}

bool is_reserved(std::uint64_t address) {
  return std::ranges::any_of(*locked<reserved_ranges>(),
                             [&](const address_range& each) { return each.holds(address); });
}

void map_here(address_range range) {
  require(
      mmap(pointer_to(range), range.size, PROT_READ | PROT_WRITE, anonymous | MAP_FIXED, -1, 0) != MAP_FAILED,
      CUDA_ERROR_OUT_OF_MEMORY);
}

void unmap_here(address_range range) {
  require(mmap(pointer_to(range), range.size, PROT_NONE, anonymous | MAP_FIXED | MAP_NORESERVE, -1, 0) !=
              MAP_FAILED,
          CUDA_ERROR_OUT_OF_MEMORY);
}

bool claim_here(address_range range, bool usable) {
  const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const std::uint64_t first = range.start / page * page;
  const address_range pages{first, round_up(range.start + range.size, page) - first};
  // Variables share pages, and graphs use their addresses again.
  const locked<claimed_pages> claimed;
  free_list unclaimed;
  unclaimed.give(pages);
  for (const auto& [start, each] : claimed->ranges()) {
    const std::uint64_t from = std::max(start, pages.start);
    const std::uint64_t to = std::min(start + each.size, pages.start + pages.size);
    if (from < to) unclaimed.take_at({from, to - from});
  }
  for (const auto& [start, each] : unclaimed.ranges()) {
    if (!claim(each)) return !usable && pages.start >= end_of_addresses();
    claimed->give(each);
  }
  return !usable || mprotect(pointer_to(pages), pages.size, PROT_READ | PROT_WRITE) == 0;
}

}  // namespace yoke::remote
