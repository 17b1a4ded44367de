#include "wire/system.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>
#include <utility>

#include "wire/link.hpp"

namespace yoke::remote {
namespace {

// The owning process in the high half and the descriptor in the low, or 0. A forked child cannot trust a lock
// or a container that another thread was changing.
constinit std::array<std::atomic<std::uint64_t>, 2048> open_descriptors{};

std::uint64_t this_process() { return static_cast<std::uint64_t>(getpid()); }

}  // namespace

std::string error_text(int code) { return std::generic_category().message(code); }

descriptor::descriptor(int owned) noexcept : number_(owned) {
  if (owned < 0) return;
  const std::uint64_t mine = this_process() << 32 | static_cast<std::uint64_t>(owned);
  for (auto& entry : open_descriptors) {
    if (std::uint64_t free = 0; entry == 0 && entry.compare_exchange_strong(free, mine)) {
      entry_ = &entry;
      return;
    }
  }
}

descriptor& descriptor::operator=(descriptor&& other) noexcept {
  descriptor old;
  old.number_ = std::exchange(number_, std::exchange(other.number_, -1));
  old.entry_ = std::exchange(entry_, std::exchange(other.entry_, nullptr));
  return *this;
}

descriptor::~descriptor() {
  if (entry_ != nullptr) *entry_ = 0;
  if (number_ >= 0) close(number_);
}

void descriptor::close_inherited() noexcept {
  const std::uint64_t self = this_process();
  for (auto& entry : open_descriptors) {
    if (const std::uint64_t held = entry; held != 0 && held >> 32 != self) {
      entry = 0;
      close(static_cast<int>(held & 0xffffffff));
    }
  }
}

std::array<descriptor, 2> socket_pair(int type) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw link_error("cannot make a local socket: " + error_text(errno));
  }
  return {descriptor(ends[0]), descriptor(ends[1])};
}

bell::bell() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) throw link_error("cannot make an event descriptor: " + error_text(errno));
}

void bell::ring() const noexcept { eventfd_write(get(), 1); }

void bell::clear() const noexcept {
  eventfd_t rings = 0;
  eventfd_read(get(), &rings);
}

void poll_for(std::span<pollfd> watched, steady::duration timeout) noexcept {
  const auto nanoseconds = std::max<std::int64_t>(std::chrono::nanoseconds(timeout).count(), 0);
  const timespec limit{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  for (pollfd& each : watched) each.revents = 0;
  ppoll(watched.data(), watched.size(), &limit, nullptr);
}

void wait_limit::wait(int socket, short events) const {
  const auto end = std::min(deadline, steady::now() + each_wait);
  while (steady::now() < end) {
    if (cancelled && cancelled()) throw connection_error("cancelled");
    std::array<pollfd, 2> watched{
        {{socket, events, 0}, {interruption ? interruption->get() : -1, POLLIN, 0}}};
    poll_for(watched, end - steady::now());
    if (watched[0].revents != 0) return;
    if (watched[1].revents != 0) interruption->clear();
  }
  throw connection_error("no answer");
}

pages::pages(std::size_t size, bool dense) : size_(size) {
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw link_error("cannot allocate a link's buffer: " + error_text(errno));
  madvise(mapped, size, dense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  data_ = static_cast<std::byte*>(mapped);
}

pages::~pages() { munmap(data_, size_); }

void pages::release() noexcept { madvise(data_, size_, MADV_DONTNEED); }

std::thread background_thread(const char* name, std::function<void()> work) {
  struct signals_blocked {
    sigset_t before{};
    signals_blocked() {
      sigset_t all;
      sigfillset(&all);
      // A fault belongs to the thread that made it, and the program or the client may handle it.
      for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~signals_blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const blocked;
  try {
    return std::thread([name, work = std::move(work)] {
      pthread_setname_np(pthread_self(), name);
      work();
    });
  } catch (const std::system_error& failure) {
    throw link_error(std::string("cannot start a thread: ") + failure.what());
  }
}

int available_cores() noexcept {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
}

}  // namespace yoke::remote
