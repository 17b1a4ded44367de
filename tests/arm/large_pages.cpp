// Preloaded, this holds a program to the rules of a kernel with 64 KiB pages. qemu's own option for that
// forgives addresses that are not aligned, and breaks the loader.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr std::size_t page = std::size_t{64} << 10;

std::size_t whole_pages(std::size_t size) { return (size + page - 1) / page * page; }

/// Ends the program, as a caller may ignore EINVAL.
void* aligned(void* address) {
  if (reinterpret_cast<std::uintptr_t>(address) % page == 0) return address;
  std::fprintf(stderr, "%p is not the start of a 64 KiB page\n", address);
  std::abort();
}

/// qemu would take seconds to look for another place for many gigabytes, which the client then gives back.
bool is_beyond_addresses(void* address, std::size_t size) {
  const char* const limit = std::getenv("QEMU_RESERVED_VA");
  return limit != nullptr &&
         reinterpret_cast<std::uintptr_t>(address) + size >= std::strtoull(limit, nullptr, 0);
}

}  // namespace

extern "C" {

int getpagesize() noexcept { return page; }

long sysconf(int name) noexcept {
  if (name == _SC_PAGESIZE) return page;
  return reinterpret_cast<decltype(&sysconf)>(dlsym(RTLD_NEXT, "sysconf"))(name);
}

void* mmap(void* addr, std::size_t len, int prot, int flags, int fd, off_t offset) noexcept {
  const auto map = [&](void* at, int how) {
    return reinterpret_cast<void*>(syscall(SYS_mmap, at, whole_pages(len), prot, how, fd, offset));
  };
  if (is_beyond_addresses(addr, len)) return errno = ENOMEM, MAP_FAILED;
  if (addr != nullptr) return map(aligned(addr), flags);
  const long room =
      syscall(SYS_mmap, nullptr, len + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
  return room == -1 ? MAP_FAILED : map(reinterpret_cast<void*>(whole_pages(room)), flags | MAP_FIXED);
}

// Takes any address: qemu answers a hint that it cannot follow with one that may not be aligned.
int munmap(void* addr, std::size_t len) noexcept {
  return static_cast<int>(syscall(SYS_munmap, addr, whole_pages(len)));
}

int mprotect(void* addr, std::size_t len, int prot) noexcept {
  return static_cast<int>(syscall(SYS_mprotect, aligned(addr), whole_pages(len), prot));
}

int madvise(void* addr, std::size_t len, int advice) noexcept {
  return static_cast<int>(syscall(SYS_madvise, aligned(addr), whole_pages(len), advice));
}
}
