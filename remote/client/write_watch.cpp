#include "client/write_watch.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>

#include "api/protocol.hpp"

namespace yoke::remote {
namespace {

/// Comparing less takes no longer than asking.
constexpr std::size_t least_bytes = std::size_t{256} << 10;

// From linux/userfaultfd.h and linux/fs.h of 6.7, which the build's headers may predate.
constexpr std::uint64_t protect_unpopulated = 1 << 13;
constexpr std::uint64_t protect_without_handler = 1 << 15;
constexpr std::uint64_t page_is_written = 1 << 1;
constexpr std::uint64_t protect_matching = 1 << 0;
constexpr std::uint64_t fail_unless_watched = 1 << 1;

struct page_run {
  std::uint64_t start, end, categories;
};

struct scan_arguments {
  std::uint64_t size, flags, start, end, walk_end, runs, run_room, most_pages;
  std::uint64_t inverted, required, any_of, returned;
};
constexpr auto pagemap_scan = _IOWR('f', 16, scan_arguments);

struct kernel_files {
  kernel_files() {
    uffdio_api wanted{UFFD_API, protect_unpopulated | protect_without_handler, 0};
    usable = ioctl(faults, UFFDIO_API, &wanted) == 0 && pages >= 0 && status >= 0;
  }

  int faults = static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY));
  int pages = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  int status = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
  bool usable;
};

const kernel_files& kernel() {
  static const kernel_files files;
  return files;
}

/// A network card or io_uring writes to pages that it has pinned without the page tables seeing it.
bool may_be_written_unseen() {
  std::array<char, 4096> text{};
  if (pread(kernel().status, text.data(), text.size() - 1, 0) <= 0) return true;
  const char* const line = std::strstr(text.data(), "VmPin:");
  return line == nullptr || std::strtoull(line + std::strlen("VmPin:"), nullptr, 10) != 0;
}

}  // namespace

write_watch::write_watch(address_range memory) : memory_(memory) {
  if (memory.size < least_bytes || !kernel().usable) return;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::uint64_t first = round_up(memory.start, page);
  const address_range pages{first, (memory.start + memory.size) / page * page - first};
  uffdio_register watched{{pages.start, pages.size}, UFFDIO_REGISTER_MODE_WP, 0};
  if (ioctl(kernel().faults, UFFDIO_REGISTER, &watched) == 0) pages_ = pages;
}

write_watch::~write_watch() {
  uffdio_range watched{pages_.start, pages_.size};
  if (is_watching()) ioctl(kernel().faults, UFFDIO_UNREGISTER, &watched);
}

std::vector<address_range> write_watch::take_written() const {
  if (!is_watching() || may_be_written_unseen()) return {memory_};
  const std::uint64_t end = pages_.start + pages_.size;
  std::vector<address_range> written{{memory_.start, pages_.start - memory_.start}};
  std::array<page_run, 128> runs;
  scan_arguments scan{};
  scan.size = sizeof scan;
  scan.flags = protect_matching | fail_unless_watched;
  scan.end = end;
  scan.runs = reinterpret_cast<std::uint64_t>(runs.data());
  scan.run_room = runs.size();
  scan.required = scan.returned = page_is_written;
  for (scan.start = pages_.start; scan.start < end; scan.start = scan.walk_end) {
    const int count = ioctl(kernel().pages, pagemap_scan, &scan);
    if (count < 0) return {memory_};
    for (const page_run& each : std::span(runs).first(count))
      written.push_back({each.start, each.end - each.start});
  }
  written.push_back({end, memory_.start + memory_.size - end});
  return written;
}

}  // namespace yoke::remote
