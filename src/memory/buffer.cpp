#include "memory/buffer.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <unordered_set>

#include "cpu/threads.hpp"
#include "memory/host_cache.hpp"

namespace yoke::detail {
namespace {

/// The buffers that have memory on a GPU. Never destroyed, since globals use it as they end.
struct gpu_buffers {
  std::mutex mutex;
  std::unordered_set<buffer*> all;

  static gpu_buffers& get() {
    static auto* const only = new gpu_buffers;
    return *only;
  }
};

}  // namespace

std::byte* buffer::allocate_in(int place, std::size_t bytes) {
  return static_cast<std::byte*>(place == host_place ? take_host_block(bytes)
                                                     : open_gpu(place).allocate(bytes));
}

gpu_device& buffer::holder(int place) {
  if (gpu_usable(place)) return open_gpu(place);
  throw failure("a vector lost its only copy: " + gpu_problem(place));
}

buffer::buffer(int place, void* memory, std::size_t bytes) : size_(bytes) {
  replicas_.push_back({place, static_cast<std::byte*>(memory), bytes, false, {}});
  replicas_.back().current.add({0, bytes});
  note_change();
}

buffer::~buffer() {
  if (listed_) {
    const std::scoped_lock lock(gpu_buffers::get().mutex);
    gpu_buffers::get().all.erase(this);
  }
  for (replica& copy : replicas_) release(copy);
}

void buffer::release(replica& copy) noexcept {
  copy.link.reset();
  if (!copy.owned) return;
  if (copy.place == host_place) {
    return_host_block(copy.data, copy.capacity);
  } else {
    opened_gpu(copy.place)->release(copy.data, copy.capacity);
  }
}

/// Destructors of globals may run after CUDA has gone, so what only a GPU holds is brought home before.
void buffer::rescue_all() {
  std::vector<std::shared_ptr<buffer>> alive;
  {
    const std::scoped_lock lock(gpu_buffers::get().mutex);
    for (buffer* listed : gpu_buffers::get().all) alive.push_back(listed->weak_from_this().lock());
  }
  for (const std::shared_ptr<buffer>& each : alive) {
    try {
      if (each && each->managed()) {
        const std::scoped_lock lock(each->mutex_);
        each->kind_ = memory_kind::copies;
        each->regrow_managed(each->size_);
      }
      if (each && each->bytes_to_move(host_place, {0, each->size_}) != 0)
        each->fetch(host_place, {0, each->size_});
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): it is thrown again if the vector is used
    }
  }
}

const buffer::replica* buffer::find(int place) const {
  const auto found =
      std::find_if(replicas_.begin(), replicas_.end(), [&](const replica& r) { return r.place == place; });
  return found == replicas_.end() ? nullptr : &*found;
}

buffer::replica& buffer::replica_in(int place) {
  if (const replica* found = find(place))
    return replicas_[static_cast<std::size_t>(found - replicas_.data())];
  replicas_.reserve(replicas_.size() + 1);
  replicas_.push_back({place, managed() ? managed_.get() : allocate_in(place, size_), size_, !managed(), {}});
  if ((place != host_place || managed()) && !listed_ && !weak_from_this().expired()) {
    [[maybe_unused]] static const int registered =
        std::atexit(rescue_all);  // After CUDA's own, so it runs before.
    const std::scoped_lock lock(gpu_buffers::get().mutex);
    gpu_buffers::get().all.insert(this);
    listed_ = true;
  }
  return replicas_.back();
}

host_link& buffer::link() {
  replica& host = replica_in(host_place);
  if (!host.link) host.link = std::make_shared<host_link>(host.data, host.capacity, host.owned);
  return *host.link;
}

void buffer::await_uploads(int place) const {
  if (const replica* host = find(host_place); host != nullptr && host->link) host->link->await_uploads(place);
}

void buffer::note_change() {
  const replica* host = find(host_place);
  const bool only = std::all_of(replicas_.begin(), replicas_.end(),
                                [&](const replica& r) { return &r == host || r.current.empty(); });
  const bool idle =
      host != nullptr && guards_.empty() && filled_.empty() && host->current.contains({0, size_});
  only_on_host_.store(only, std::memory_order_relaxed);
  idle_.store(idle ? host->data : nullptr, std::memory_order_release);
}

void buffer::check_locked(const interval& range, bool write) const {
  if (range.end > size_) fail("a subspan or view reaches past the end of its vector, which has shrunk");
  for (const guard& held : guards_) {
    if ((write || held.write) && !held.range.within(range).empty()) {
      fail(held.write ? "a vector is in use while a guard from its write() lives; end the guard first"
                      : "a vector is changed while a guard from its read() lives; end the guard first");
    }
  }
}

void buffer::check_access(const interval& range, bool write) const {
  const std::scoped_lock lock(mutex_);
  check_locked(range, write);
}

std::size_t buffer::bytes_to_move(int place, const interval& range) const {
  const std::scoped_lock lock(mutex_);
  const replica* here = find(place);
  if (here != nullptr && here->current.contains(range)) return 0;
  std::size_t most = 0;
  for (const replica& other : replicas_) {
    std::size_t bytes = 0;
    other.current.for_each_within(range, [&](const interval& part) {
      bytes += part.size();
      if (here != nullptr)
        here->current.for_each_within(part, [&](const interval& both) { bytes -= both.size(); });
    });
    most = std::max(most, bytes);
  }
  return most;
}

int buffer::gpu_with(const interval& range) const {
  const std::scoped_lock lock(mutex_);
  int place = host_place;
  for (const replica& copy : replicas_) {
    copy.current.for_each_within(range,
                                 [&](const interval& /*part*/) { place = std::max(place, copy.place); });
  }
  return place;
}

void buffer::await_readers(int place) const {
  const std::scoped_lock lock(mutex_);
  await_readers_locked(place);
}

void buffer::await_readers_locked(int place) const {
  if (!managed()) return await_uploads(place);
  for (const replica& copy : replicas_) {
    if (copy.place != place && copy.place != host_place && !copy.current.empty()) holder(copy.place).wait();
  }
}

std::byte* buffer::reserve(int place) {
  const std::scoped_lock lock(mutex_);
  if (place == host_place) await_uploads(place);  // The caller may be about to write.
  replica& copy = replica_in(place);
  ++copy.reserved;
  return copy.data;
}

void buffer::unreserve(int place) {
  const std::scoped_lock lock(mutex_);
  if (find(place) == nullptr || --replica_in(place).reserved != 0 || !replica_in(place).current.empty())
    return;
  release(replica_in(place));
  std::erase_if(replicas_, [place](const replica& copy) { return copy.place == place; });
}

bool buffer::has_copy_in(int place) const {
  const std::scoped_lock lock(mutex_);
  return find(place) != nullptr;
}

intervals buffer::missing_in(int place, const interval& range) const {
  intervals missing;
  missing.add(range);
  if (const replica* here = find(place))
    here->current.for_each_within(range, [&](const interval& part) { missing.remove(part); });
  return missing;
}

void buffer::bring_near(int place, const interval& range) {
  const std::scoped_lock lock(mutex_);
  intervals wanted;
  for (const interval& missing : missing_in(place, range)) {
    for (const replica& copy : replicas_)
      copy.current.for_each_within(missing, [&](const interval& part) { wanted.add(part); });
  }
  for (const interval& part : wanted) fetch_locked(host_place, part);
}

std::vector<std::size_t> buffer::division(const std::vector<int>& places) const {
  const std::scoped_lock lock(mutex_);
  return places == divided_among_ ? share_ends_ : std::vector<std::size_t>();
}

void buffer::set_division(std::vector<int> places, std::vector<std::size_t> ends) {
  const std::scoped_lock lock(mutex_);
  divided_among_ = std::move(places);
  share_ends_ = std::move(ends);
}

// NOLINTNEXTLINE(misc-no-recursion): from one GPU to another, through the host
void buffer::fetch_locked(int place, const interval& range) {
  if (replica_in(place).current.contains(range)) return;
  std::byte* const to = replica_in(place).data;
  intervals missing = missing_in(place, range);
  // Parts are noted one by one, so that a failure leaves what was fetched before it.
  const auto take_from = [&](const intervals& source, const auto& transfer) {
    std::vector<interval> parts;
    for (const interval& wanted : missing)
      source.for_each_within(wanted, [&](const interval& part) { parts.push_back(part); });
    for (const interval& part : parts) {
      transfer(part);
      missing.remove(part);
      replica_in(place).current.add(part);
    }
  };
  idle_.store(nullptr, std::memory_order_relaxed);
  take_from(filled_, [&](const interval& part) {
    if (place != host_place) return open_gpu(place).fill(to + part.begin, part.size(), filler_);
    fill_bytes(to + part.begin, part.size(), filler_.data(), filler_.size());
  });
  // Managed memory is one copy: filling it again from elsewhere would race with its readers here.
  if (managed()) filled_.remove(range);
  for (std::size_t k = 0; k < replicas_.size(); ++k) {  // NOLINT(modernize-loop-convert): it may grow
    const int from = replicas_[k].place;
    take_from(replicas_[k].current, [&](const interval& part) {  // NOLINT(misc-no-recursion)
      regret = 0;
      if (managed()) return migrate(from, place, part);
      if (place == host_place) return link().download(holder(from), from, replicas_[k].data, part);
      fetch_locked(host_place, part);
      link().upload(place, to, part, false);
    });
  }
  replica_in(place).current.add(range);
  if (place == host_place) filled_.remove(range);
  note_change();
}

void buffer::migrate(int from, int to, const interval& range) const {
  if (from != host_place && to != host_place) holder(from).wait();
  if (kind_ == memory_kind::prefetched)
    holder(to == host_place ? from : to)
        .prefetch(managed_.get() + range.begin, range.size(), to == host_place);
  if (to == host_place) holder(from).wait();
}

std::byte* buffer::fetch(int place, const interval& range, bool for_queued) {
  std::unique_lock lock(mutex_);
  ++replica_in(place).reserved;
  std::byte* const to = replica_in(place).data;
  if (replica_in(place).current.contains(range)) return to;
  // Uploads go without the lock, so that other devices can start on their own parts meanwhile.
  if (const replica* host = find(host_place); host != nullptr && place != host_place && !managed()) {
    intervals parts;
    for (const interval& missing : missing_in(place, range))
      host->current.for_each_within(missing, [&](const interval& part) { parts.add(part); });
    for (const interval& part : parts) {
      regret = 0;
      idle_.store(nullptr, std::memory_order_relaxed);
      host_link& across = link();
      lock.unlock();
      across.upload(place, to, part, for_queued);
      lock.lock();
      replica_in(place).current.add(part);
      note_change();
    }
  }
  fetch_locked(place, range);
  return to;
}

void buffer::keep_only(int place, const interval& range) {
  filled_.remove(range);
  for (replica& copy : replicas_) {
    if (copy.place != place) copy.current.remove(range);
  }
}

void buffer::expect_writes(std::size_t count) {
  const std::scoped_lock lock(mutex_);
  if (!filled_.empty()) filled_.make_room(count);
  for (replica& copy : replicas_) copy.current.make_room(count);
}

void buffer::wrote(int place, const interval& range) {
  const std::scoped_lock lock(mutex_);
  replica_in(place).current.add(range);
  keep_only(place, range);
  note_change();
}

void buffer::may_have_written(int place, const interval& range) {
  const std::scoped_lock lock(mutex_);
  if (const replica* here = find(place))
    here->current.for_each_within(range, [&](const interval& part) { keep_only(place, part); });
  note_change();
}

std::size_t buffer::add_guard(const interval& range, bool write) {
  const std::scoped_lock lock(mutex_);
  check_locked(range, write);
  guards_.push_back({++tickets_, range, write});
  regret = 0;
  note_change();
  return tickets_;
}

void buffer::remove_guard(std::size_t ticket) noexcept {
  const std::scoped_lock lock(mutex_);
  std::erase_if(guards_, [ticket](const guard& held) { return held.ticket == ticket; });
  note_change();
}

}  // namespace yoke::detail
