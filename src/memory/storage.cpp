// yoke::vector's members, over a buffer.
#include "yoke/detail/storage.hpp"

#include <limits>
#include <utility>

#include "cpu/threads.hpp"
#include "gpu_share.hpp"
#include "memory/buffer.hpp"

namespace yoke::detail {
namespace {

template <class F>
auto as_member(const char* name, const F& f) {
  try {
    return f();
  } catch (const failure& cause) {
    fail_at({name, nullptr, 0}, cause);
  }
}

}  // namespace

std::shared_ptr<buffer> make_storage(memory_kind kind) { return std::make_shared<buffer>(kind); }

std::shared_ptr<buffer> borrow_storage(const void* memory, std::size_t bytes) {
  return bytes == 0 ? nullptr : std::make_shared<buffer>(host_place, const_cast<void*>(memory), bytes);
}

void copy_on_host(void* to, const void* from, std::size_t bytes) { copy_bytes(to, from, bytes); }

void resize(std::shared_ptr<buffer>& storage, std::size_t count, std::size_t element, const void* value) {
  as_member("vector::resize", [&] {
    if (count > std::numeric_limits<std::ptrdiff_t>::max() / element) fail("the size is too large");
    if (!storage) storage = std::make_shared<buffer>();
    storage->resize(count * element, value, element);
  });
}

std::shared_ptr<buffer> clone(buffer& source) {
  return as_member("vector's copy", [&] { return source.clone(); });
}

lease::lease(const address& first, std::size_t bytes, bool write, const policy& where)
    : place_(host_place), stream_(where.stream) {
  if (first.owner == nullptr) return;
  as_member(write ? "vector::write" : "vector::read", [&] {
    buffer& owner = *first.owner;
    const interval range{first.at, first.at + bytes};
    if (where.where == policy::kind::gpu) place_ = forced_gpu(where, owner.gpu_with(range));
    ticket_ = owner.add_guard(range, write);
    try {
      if (write) owner.await_readers(place_);
      data_ = owner.fetch(place_, range) + range.begin;
      if (place_ != host_place) open_gpu(place_).lend(stream_);
      if (write) owner.wrote(place_, range);
    } catch (...) {
      owner.remove_guard(ticket_);
      throw;
    }
    storage_ = owner.shared_from_this();
  });
}

lease& lease::operator=(lease&& other) noexcept {
  if (this == &other) return *this;
  release();
  storage_ = std::move(other.storage_);
  data_ = other.data_;
  ticket_ = other.ticket_;
  place_ = other.place_;
  stream_ = other.stream_;
  return *this;
}

lease::~lease() { release(); }

void lease::release() noexcept {
  if (!storage_) return;
  if (place_ != host_place) opened_gpu(place_)->reclaim(stream_);
  storage_->remove_guard(ticket_);
}

}  // namespace yoke::detail
