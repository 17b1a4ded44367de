#include "memory/host_link.hpp"

#include "memory/host_cache.hpp"

namespace yoke::detail {

pinned_block* host_link::crossing(gpu_device& device, int place, std::size_t bytes) {
  constexpr std::size_t crossings_to_pin = 4;
  if (!owned_ || whole_pages(capacity_) == 0) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (pinned_for_ == host_place && crossed_ / crossings_to_pin >= capacity_) {
    pinned_for_ = place;
    pin_ = device.pin(block_, whole_pages(capacity_));
  }
  crossed_ += bytes;
  return place == pinned_for_ ? pin_.get() : nullptr;
}

void host_link::upload(int place, std::byte* copy, const interval& part, bool for_queued) {
  gpu_device& device = open_gpu(place);
  std::byte* const to = copy + part.begin;
  const std::byte* const from = block_ + part.begin;
  pinned_block* const pin = crossing(device, place, part.size());
  if (for_queued && pin != nullptr) return pin->queue_upload(to, from, part.size());
  if (for_queued && owned_ && whole_pages(capacity_) == 0)
    return device.queue_small_upload(to, from, part.size());
  device.upload(to, from, part.size());
}

void host_link::download(gpu_device& device, int place, const std::byte* copy, const interval& part) {
  crossing(device, place, part.size());
  device.download(block_ + part.begin, copy + part.begin, part.size());
}

void host_link::await_uploads(int place) {
  const std::scoped_lock lock(mutex_);
  if (pin_ && place != pinned_for_) pin_->await();
}

}  // namespace yoke::detail
