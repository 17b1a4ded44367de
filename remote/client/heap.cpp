#include "client/heap.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "api/lasting.hpp"
#include "client/addresses.hpp"
#include "client/background.hpp"
#include "client/capture.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"

namespace yoke::remote {
namespace {

/// As CUDA's own.
constexpr std::size_t alignment = 512;
/// A chunk is as large as the heap so far, within this, unless one block needs more.
constexpr std::uint64_t most_growth = std::uint64_t{128} << 20;
constexpr std::uint64_t most_spare = std::uint64_t{512} << 20;
constexpr std::chrono::seconds idle_time(2);

address_range aligned(address_range block) { return {block.start, round_up(block.size, alignment)}; }

}  // namespace

std::uint64_t heap::take(std::size_t size, const std::shared_ptr<stream>& in) {
  check(gpu_.host.calls.failure());
  require(size <= gpu_.facts.memory, CUDA_ERROR_OUT_OF_MEMORY);
  size = round_up(size, alignment);
  std::unique_lock lock(mutex_);
  ++uses_;
  if (const auto start = take_free(size, in)) return *start;
  if (!grow(std::max<std::uint64_t>(size, std::min(held_, most_growth)))) {
    // All that can be had back, then just what is needed.
    if (!in_streams_.empty() && !any_capture()) {
      lock.unlock();
      synchronize(gpu_.host);
      lock.lock();
    }
    if (const auto start = take_free(size, in)) return *start;
    lock.unlock();
    trim_heaps(gpu_);
    lock.lock();
    require(grow(size), CUDA_ERROR_OUT_OF_MEMORY);
  }
  return take_free(size, nullptr).value_or(0);
}

std::optional<std::uint64_t> heap::take_free(std::size_t size, const std::shared_ptr<stream>& in) {
  collect_finished();
  if (const auto own = in_streams_.find(in); own != in_streams_.end()) {
    if (const auto start = own->second.blocks.take(size)) return start;
  }
  const auto start = free_.take(size);
  if (!start) return std::nullopt;
  chunk& from = range_at(chunks_, *start)->second;
  if (std::exchange(from.used, from.used + size) == 0) spare_ -= from.size;
  return start;
}

/// A gap follows each chunk, so that no block lies in two.
bool heap::grow(std::size_t size) {
  const std::uint64_t unit = gpu_.facts.granularity;
  address_space& space = reserved_for(gpu_.host, false);
  size = round_up(size, unit);
  const address_range made{space.take(size + unit, unit), size};
  if (const int status = status_of([&] {
        if (managed_) map_here(made);
        server::back(made.start, size, gpu_.number);
      })) {
    unmap_here(made);
    space.give({made.start, size + unit});
    require(status == CUDA_ERROR_OUT_OF_MEMORY, status);
    return false;
  }
  chunks_[made.start] = {size};
  free_.give(made);
  held_ += size;
  spare_ += size;
  return true;
}

void heap::give(address_range block) {
  const std::lock_guard lock(mutex_);
  make_free(aligned(block));
  release_spare(most_spare);
  trim_when_idle();
}

void heap::give(address_range block, const std::shared_ptr<stream>& after) {
  const std::lock_guard lock(mutex_);
  collect_finished();
  freed_in_stream& freed = in_streams_[after];
  freed.blocks.give(aligned(block));
  freed.work = after->is_legacy() ? after->owner.queued : after->last;
  trim_when_idle();
}

void heap::make_free(address_range blocks) {
  free_.give(blocks);
  chunk& in = range_at(chunks_, blocks.start)->second;
  in.used -= blocks.size;
  if (in.used == 0) spare_ += in.size;
}

void heap::collect_finished() {
  std::erase_if(in_streams_, [&](const auto& each) {
    if (!each.first->has_done(each.second.work)) return false;
    for (const auto& [start, blocks] : each.second.blocks.ranges()) make_free(blocks);
    return true;
  });
}

void heap::release_spare(std::uint64_t keep) {
  const aimed at(gpu_.host);
  for (auto next = chunks_.begin(); spare_ > keep;) {
    const auto each = next++;
    if (each->second.used != 0) continue;
    const address_range unused{each->first, each->second.size};
    server::unback(unused.start, unused.size);
    chunks_.erase(each);
    free_.take_at(unused);
    held_ -= unused.size;
    spare_ -= unused.size;
    if (managed_) unmap_here(unused);
    reserved_for(gpu_.host, false).give({unused.start, unused.size + gpu_.facts.granularity});
  }
}

void heap::trim() {
  const std::lock_guard lock(mutex_);
  collect_finished();
  release_spare(0);
}

void heap::trim_when_idle() {
  ++uses_;
  if ((spare_ == 0 && in_streams_.empty()) || std::exchange(watched_, true)) return;
  in_background([this] {
    std::unique_lock lock(mutex_);
    while (spare_ != 0 || !in_streams_.empty()) {
      const std::uint64_t seen = uses_;
      lock.unlock();
      std::this_thread::sleep_for(idle_time);
      lock.lock();
      collect_finished();
      release_spare(uses_ == seen ? 0 : most_spare);
    }
    watched_ = false;
  });
}

heap& heap_of(device& gpu, bool managed) {
  return locked<std::map<std::pair<device*, bool>, heap>>()
      ->try_emplace({&gpu, managed}, gpu, managed)
      .first->second;
}

void trim_heaps(device& gpu) {
  heap_of(gpu, false).trim();
  heap_of(gpu, true).trim();
}

}  // namespace yoke::remote
