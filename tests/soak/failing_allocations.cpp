#include "failing_allocations.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <new>

namespace yoke_test {
namespace {

std::atomic<unsigned> one_in{0};
std::atomic<std::uint64_t> asked{0};
std::atomic<std::uint64_t> doomed{UINT64_MAX};
std::atomic<std::uint64_t> failed{0};
std::atomic<std::ptrdiff_t> live{0};
thread_local bool is_spared = false;

bool should_fail() {
  const unsigned many = one_in.load(std::memory_order_relaxed);
  if (is_spared) return false;
  const std::uint64_t turn = asked.fetch_add(1, std::memory_order_relaxed);
  if (turn != doomed && (many == 0 || (turn * 0x9E37'79B9'7F4A'7C15 >> 40) % many != 0)) return false;
  failed.fetch_add(1, std::memory_order_relaxed);
  return true;
}

int real_memalign(void** block, std::size_t alignment, std::size_t size) {
  static const auto real = reinterpret_cast<decltype(&real_memalign)>(dlsym(RTLD_NEXT, "posix_memalign"));
  return real(block, alignment, size);
}

void* allocate(std::size_t size, std::size_t alignment) {
  void* block = nullptr;
  if (should_fail() || real_memalign(&block, alignment, size + (size == 0 ? 1 : 0)) != 0)
    throw std::bad_alloc();
  live.fetch_add(1, std::memory_order_relaxed);
  return block;
}

void release(void* block) {
  if (block != nullptr) live.fetch_sub(1, std::memory_order_relaxed);
  std::free(block);
}

}  // namespace

void fail_one_allocation_in(unsigned many) { one_in = many; }
void fail_allocation_after(std::int64_t others) { doomed = others < 0 ? UINT64_MAX : asked + others; }
std::uint64_t failed_allocations() { return failed; }
void spare_this_thread(bool spared) { is_spared = spared; }
std::ptrdiff_t live_allocations() { return live; }

}  // namespace yoke_test

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  return yoke_test::should_fail() ? ENOMEM : yoke_test::real_memalign(block, alignment, size);
}

extern "C" void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  void* block = nullptr;
  return posix_memalign(&block, alignment, size) == 0 ? block : nullptr;
}

void* operator new(std::size_t size) { return yoke_test::allocate(size, alignof(std::max_align_t)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return yoke_test::allocate(size, static_cast<std::size_t>(alignment));
}
void* operator new(std::size_t size, const std::nothrow_t& /*unused*/) noexcept try {
  return operator new(size);
} catch (const std::bad_alloc&) {
  return nullptr;
}
void operator delete(void* block) noexcept { yoke_test::release(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { yoke_test::release(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { yoke_test::release(block); }
void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  yoke_test::release(block);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
