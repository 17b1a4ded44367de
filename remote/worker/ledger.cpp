#include "worker/ledger.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "wire/protocol.hpp"

namespace yoke::remote {
namespace {

// A byte of the file stands for a KiB. Each GPU has a stretch for every process id, and as no process has
// the id 0, the first byte is free to be the lock.
constexpr std::size_t kibibyte = 1024;
constexpr off_t for_each_process = off_t{1} << 34;
constexpr off_t for_each_gpu = for_each_process << 22;

off_t start_of(int gpu) { return static_cast<off_t>(static_cast<unsigned>(gpu) % most_gpus) * for_each_gpu; }

struct flock stretch(short type, off_t start, off_t end) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = end - start, .l_pid = 0};
}

void set_stretch(int file, short type, off_t start, off_t end) {
  const struct flock wanted = stretch(type, start, end);
  if (file >= 0 && start < end) TEMP_FAILURE_RETRY(fcntl(file, F_SETLKW, &wanted));
}

}  // namespace

void ledger::note(int gpu, std::size_t bytes) const {
  if (file_ < 0) return;
  const off_t start = start_of(gpu) + getpid() * for_each_process;
  const auto size = std::min<std::size_t>((bytes + kibibyte - 1) / kibibyte, for_each_process);
  set_stretch(file_, F_WRLCK, start, start + static_cast<off_t>(size));
  set_stretch(file_, F_UNLCK, start + static_cast<off_t>(size), start + for_each_process);
}

// The system names any one lock in a stretch, so the search goes on at both sides of it.
std::size_t ledger::held_by_others(int gpu) const {
  if (file_ < 0) return 0;
  std::size_t sum = 0;
  std::vector<std::pair<off_t, off_t>> left{{start_of(gpu) + for_each_process, start_of(gpu) + for_each_gpu}};
  while (!left.empty()) {
    const auto [start, end] = left.back();
    left.pop_back();
    struct flock found = stretch(F_WRLCK, start, end);
    if (start >= end || fcntl(file_, F_GETLK, &found) != 0 || found.l_type == F_UNLCK) continue;
    sum += static_cast<std::size_t>(found.l_len) * kibibyte;
    left.emplace_back(start, found.l_start);
    left.emplace_back(found.l_start + found.l_len, end);
  }
  return sum;
}

void ledger::lock() const { set_stretch(file_, F_WRLCK, 0, 1); }
void ledger::unlock() const { set_stretch(file_, F_UNLCK, 0, 1); }

}  // namespace yoke::remote
