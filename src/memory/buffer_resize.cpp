// A buffer's members that allocate its copies anew: resizing and cloning.
#include <algorithm>

#include "cpu/threads.hpp"
#include "gpu_share.hpp"
#include "memory/buffer.hpp"

namespace yoke::detail {
namespace {

/// Null if no GPU offers it.
std::shared_ptr<std::byte> allocate_managed(std::size_t bytes) {
  try {
    if (exiting() || default_gpus().empty()) return nullptr;
    gpu_device& device = open_gpu(default_gpus().front());
    auto* const memory = static_cast<std::byte*>(device.allocate_managed(bytes));
    if (memory != nullptr) return {memory, [&device](std::byte* held) { device.release_managed(held); }};
  } catch (const gpu_refusal&) {  // NOLINT(bugprone-empty-catch): the vector keeps copies instead
  }
  return nullptr;
}

}  // namespace

void buffer::copy_current(int place, std::byte* to) {
  const replica& from = replica_in(place);
  for (const interval& part : from.current) {
    if (place == host_place) {
      copy_bytes(to + part.begin, from.data + part.begin, part.size());
    } else {
      holder(place).copy(to + part.begin, from.data + part.begin, part.size());
    }
  }
}

/// Gives the copy in `place` room for `bytes`; or drops it, if it has nothing current or its GPU has no room.
void buffer::regrow(int place, std::size_t bytes) {
  if (replica_in(place).capacity >= bytes) return;
  if (!replica_in(place).current.empty()) {
    try {
      const std::size_t capacity = std::max(bytes, replica_in(place).capacity / 2 * 3);
      replica grown{place, nullptr, capacity, true, replica_in(place).current, replica_in(place).reserved};
      grown.data = allocate_in(place, capacity);  // Last, since copying the intervals may fail.
      const std::unique_ptr<replica, void (*)(replica*)> loser(&grown, [](replica* copy) { release(*copy); });
      copy_current(place, grown.data);
      return std::swap(grown, replica_in(place));
    } catch (const gpu_refusal&) {
      for (const interval& part : intervals(replica_in(place).current)) fetch_locked(host_place, part);
    }
  }
  release(replica_in(place));
  std::erase_if(replicas_, [place](const replica& copy) { return copy.place == place; });
}

/// Moves the contents, by way of the host, to managed memory of `bytes`; or to the host's, if there is none.
void buffer::regrow_managed(std::size_t bytes) {
  const std::size_t capacity = std::max({bytes, managed_capacity_ / 2 * 3, std::size_t{1}});
  std::shared_ptr<std::byte> grown = kind_ == memory_kind::copies ? nullptr : allocate_managed(capacity);
  if (!grown) kind_ = memory_kind::copies;
  if (!replicas_.empty()) {
    fetch_locked(host_place, {0, size_});
    std::vector<replica> moved{{host_place, grown.get(), capacity, !grown, replica_in(host_place).current}};
    if (!grown) moved[0].data = allocate_in(host_place, capacity);
    copy_current(host_place, moved[0].data);
    replicas_ = std::move(moved);
  }
  managed_ = std::move(grown);
  managed_capacity_ = capacity;
  note_change();
}

void buffer::resize(std::size_t bytes, const void* value, std::size_t element) {
  const std::scoped_lock lock(mutex_);
  if (!guards_.empty()) fail("a vector is resized while a guard on it lives");
  const auto* const pattern = static_cast<const std::byte*>(value);
  if (bytes > size_ && pattern != nullptr &&
      !std::equal(pattern, pattern + element, filler_.begin(), filler_.end())) {
    // There is one filler at a time, so the parts that stand for the last become real.
    for (const interval& part : intervals(filled_)) fetch_locked(host_place, part);
    filled_ = {};
    filler_.assign(pattern, pattern + element);
  }
  idle_.store(nullptr, std::memory_order_relaxed);
  if (kind_ != memory_kind::copies) {
    if (!managed() || bytes > managed_capacity_) regrow_managed(bytes);
  } else {
    // The host is last, since it takes what a full GPU cannot keep.
    for (std::size_t k = replicas_.size(); k-- > 0;) {
      if (replicas_[k].place != host_place) regrow(replicas_[k].place, bytes);
    }
    if (find(host_place) != nullptr) regrow(host_place, bytes);
  }

  if (bytes < size_ || !managed()) await_readers_locked(host_place);

  const interval added{size_, bytes};
  if (added.empty()) {
    keep_only(host_place - 1, {bytes, size_});  // In no place.
  } else if (pattern != nullptr) {
    filled_.add(added);
  }
  size_ = bytes;
  note_change();
}

std::shared_ptr<buffer> buffer::clone() {
  const std::scoped_lock lock(mutex_);
  check_locked({0, size_}, false);
  auto copy = std::make_shared<buffer>(kind_);
  if (managed()) {
    copy->regrow_managed(size_);
    fetch_locked(host_place, {0, size_});
  }
  copy->size_ = size_;
  copy->filled_ = filled_;
  copy->filler_ = filler_;
  const auto copy_in = [&](int place) {
    copy_current(place, copy->replica_in(place).data);
    copy->replica_in(place).current = replica_in(place).current;
  };
  // What the host has too is not worth a GPU's memory, nor what a full GPU has.
  for (std::size_t k = 0; k < replicas_.size(); ++k) {  // NOLINT(modernize-loop-convert): it may grow
    const int place = replicas_[k].place;
    const intervals current = replicas_[k].current;
    const replica* host = find(host_place);
    if (std::all_of(current.begin(), current.end(),
                    [&](const interval& part) { return host != nullptr && host->current.contains(part); }))
      continue;
    try {
      copy_in(place);
    } catch (const gpu_refusal&) {
      for (const interval& part : current) fetch_locked(host_place, part);
    }
  }
  if (const replica* host = find(host_place); host != nullptr && !host->current.empty()) copy_in(host_place);
  copy->note_change();
  return copy;
}

}  // namespace yoke::detail
