#include "client/mirror.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "client/convert.hpp"
#include "client/forward.hpp"
#include "client/statistics.hpp"
#include "client/streams.hpp"

namespace yoke::remote {
namespace {

/// Empty if the memory is no longer there.
std::vector<std::byte> read_if_mapped(std::span<const std::byte> memory) {
  const std::size_t size = memory.size();
  std::vector<std::byte> copy(size);
  const iovec to{copy.data(), size};
  const iovec from{const_cast<std::byte*>(memory.data()), size};
  if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) != static_cast<ssize_t>(size)) copy.clear();
  return copy;
}

}  // namespace

void mirror::region::share(std::uint64_t address) {
  agreed = std::make_unique<twin>(address, size);
  // The program's own memory may be a file's, which other processes write to.
  if (address == number_of(memory)) watch = std::make_unique<write_watch>(address_range{address, size});
}

void mirror::add(std::uint64_t address, std::byte* memory, std::size_t size, sharing how) {
  region made{size, memory, how == sharing::borrowed, nullptr, nullptr};
  if (how != sharing::plain) made.share(address);
  if (how == sharing::borrowed) {
    const std::lock_guard in_order(side_);
    send_aside(aside::kind::expose, address, size);
  }
  const std::lock_guard lock(mutex_);
  regions_.emplace(address, std::move(made));
  ++(how == sharing::plain ? plain_ : shared_);
}

void mirror::remove(std::uint64_t address) {
  {
    const std::scoped_lock lock(side_, mutex_);
    const auto gone = regions_.extract(address);
    if (gone.empty()) return;
    --(gone.mapped().agreed || to_share_.erase(address) != 0 ? shared_ : plain_);
    downloads_left_ -= std::erase_if(
        downloads_, [&](const auto& each) { return each.second.start - address < gone.mapped().size; });
  }
  await_sent();
}

bool mirror::is_shared(std::uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto found = range_at(regions_, address);
  return found != regions_.end() && (found->second.agreed || to_share_.contains(found->first));
}

void mirror::expose(std::uint64_t address) {
  const std::lock_guard lock(mutex_);
  auto found = range_at(regions_, address);
  // A pointer may be to the end.
  if (found == regions_.end()) found = range_at(regions_, address - 1);
  if (found == regions_.end() || found->second.agreed || !to_share_.insert(found->first).second) return;
  ++shared_;
  --plain_;
}

void mirror::look_for_pointers(std::span<const std::byte> data, std::size_t alignment) {
  if (plain_ == 0) return;
  const address_range addresses = addresses_;
  for (std::size_t at = 0; at + 8 <= data.size(); at += alignment) {
    std::uint64_t word = 0;
    std::memcpy(&word, &data[at], 8);
    if (word - addresses.start < addresses.size) [[unlikely]]
      expose(word);
  }
}

std::vector<address_range> mirror::not_expected(address_range within) const {
  std::vector<address_range> expected{{within.start + within.size, 0}};
  for (const auto& [number, each] : downloads_) {
    if (each.overlaps(within)) expected.push_back(each);
  }
  std::ranges::sort(expected, {}, &address_range::start);
  std::vector<address_range> rest;
  std::uint64_t at = within.start;
  for (const address_range& each : expected) {
    if (each.start > at) rest.push_back({at, each.start - at});
    at = std::max(at, each.start + each.size);
  }
  return rest;
}

void mirror::send_aside(aside::kind is, std::uint64_t subject, std::uint64_t size,
                        std::span<const patch> patches) {
  channel& side = host_.calls.wire().side();
  side.write(bytes_of(aside{is, subject, size}));
  side.write(std::as_bytes(patches));
  side.flush();
  count(statistic::bytes_up, sizeof(aside) + patches.size_bytes());
  ++asides_;
  if (is != aside::kind::resume) needed_ = asides_;
}

void mirror::send_patches(std::vector<patch>& found) {
  for (const patch& each : found) look_for_pointers(each.data, 8);
  for (std::span<const patch> left = found; !left.empty();) {
    const auto some = left.first(std::min(left.size(), most_patches));
    send_aside(aside::kind::patches, 0, some.size_bytes(), some);
    left = left.subspan(some.size());
  }
  found.clear();
}

/// The server's copy holds whatever copies left there, so every byte is sent.
bool mirror::share_next() {
  std::unique_lock lock(mutex_);
  if (to_share_.empty()) return false;
  const std::uint64_t start = *to_share_.begin();
  region& shared = regions_.at(start);
  shared.share(start);
  const std::span<std::byte> agreed = shared.agreed->bytes();
  to_share_.erase(start);
  std::vector<patch> found;
  for (std::size_t offset = 0; offset < shared.size; offset += patch_piece) {
    const std::size_t size = std::min(patch_piece, shared.size - offset);
    std::memcpy(&agreed[offset], shared.memory + offset, size);
    for (const address_range& each : not_expected({start + offset, size}))
      append_whole(each.start, agreed.subspan(each.start - start, each.size), found);
    lock.unlock();
    send_patches(found);
    lock.lock();
  }
  lock.unlock();
  send_aside(aside::kind::expose, start, shared.size);
  return true;
}

void mirror::compare(region& shared, std::vector<patch>& found) {
  const address_range whole{number_of(shared.memory), shared.size};
  for (const address_range& part : shared.watch ? shared.watch->take_written() : std::vector{whole}) {
    for (std::size_t done = 0; done < part.size; done += patch_piece) {
      const std::size_t offset = part.start - whole.start + done;
      std::span<const std::byte> now(shared.memory + offset, std::min(patch_piece, part.size - done));
      std::unique_lock lock(mutex_);
      const std::vector<std::byte> copy = shared.borrowed ? read_if_mapped(now) : std::vector<std::byte>();
      shared.agreed->compare(offset, shared.borrowed ? copy : now, found);
      lock.unlock();
      if (found.size() >= most_patches / 2) send_patches(found);
    }
  }
}

void mirror::send_changes(bool borrowed_too) {
  if (shared_ == 0) return;
  const std::lock_guard in_order(side_);
  std::vector<region*> compared;
  {
    const std::lock_guard lock(mutex_);
    for (auto& [start, each] : regions_) {
      if (each.agreed && (borrowed_too || !each.borrowed)) compared.push_back(&each);
    }
  }
  std::vector<patch> found;
  for (region* each : compared) compare(*each, found);
  send_patches(found);
  while (share_next()) {
  }
}

void mirror::push(bool borrowed_too) {
  send_changes(borrowed_too);
  await_sent();
}

void mirror::await_sent() {
  const std::uint64_t needed = needed_;
  if (needed <= awaited_) return;
  const aimed at(host_);
  server::await_asides(needed);
  raise_to(awaited_, needed);
}

void mirror::resume(std::uint64_t run) {
  const std::lock_guard in_order(side_);
  send_aside(aside::kind::resume, run, 0);
}

void mirror::fill(std::uint64_t address, std::size_t size) {
  std::unique_lock lock(mutex_);
  const auto found = range_at(regions_, address);
  require(found != regions_.end());
  const std::byte* const memory = found->second.memory + (address - found->first);
  const std::vector<address_range> parts = not_expected({address, size});
  lock.unlock();
  const aimed at(host_);
  for (const address_range& each : parts)
    server::write_mirror(each.start, {memory + (each.start - address), each.size, true});
}

std::optional<std::uint64_t> mirror::expect(std::uint64_t address, std::size_t size) {
  const std::lock_guard lock(mutex_);
  if (downloads_.size() >= most_pending_downloads) return std::nullopt;
  downloads_[++download_serial_] = {address, size};
  ++downloads_left_;
  return download_serial_;
}

void mirror::cancel(std::uint64_t download) {
  const std::lock_guard lock(mutex_);
  downloads_left_ -= downloads_.erase(download);
}

void mirror::on_landing(std::uint64_t download, std::size_t size) {
  std::unique_lock lock(mutex_);
  const auto expected = downloads_.find(download);
  if (expected == downloads_.end() || expected->second.size != size)
    throw protocol_error("an unexpected download");
  const std::uint64_t address = expected->second.start;
  auto& [start, to] = *range_at(regions_, address);
  const std::span<std::byte> memory(to.memory + (address - start), size);
  // Shared memory and its twin must change together, or the download would pass for the CPU's writing.
  std::vector<std::byte> staged(to.agreed ? size : 0);
  lock.unlock();
  receive_payload(host_.calls.wire(), staged.empty() ? memory : staged);
  lock.lock();
  std::ranges::copy(staged, memory.begin());
  if (to.agreed) std::ranges::copy(memory, &to.agreed->bytes()[address - start]);
  downloads_left_ -= downloads_.erase(download);
}

void mirror::on_patches(std::size_t size) {
  std::vector<patch> patches = room_for_patches(size);
  receive_payload(host_.calls.wire(), std::as_writable_bytes(std::span(patches)));
  const std::lock_guard lock(mutex_);
  for (const patch& each : patches) {
    const auto found = range_at(regions_, each.address);
    if (found != regions_.end() && found->second.agreed)
      found->second.agreed->apply(each, found->second.memory);
  }
}

}  // namespace yoke::remote
