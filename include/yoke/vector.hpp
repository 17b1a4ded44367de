// A vector that stays on the device that uses it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "yoke/detail/storage.hpp"
#include "yoke/detail/view.hpp"
#include "yoke/policy.hpp"

namespace yoke {

/// Asks for elements with no value, which cost nothing to make or move.
inline constexpr struct uninitialized_t {
} uninitialized;

/// Span-like host access to a vector's elements; `T` is const for `read()`. While it lives, a call or guard
/// that conflicts with it throws.
template <class T>
class host_guard {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using iterator = T*;

  explicit host_guard(const detail::leaf<T>& part)
      : lease_(part.where, part.count * sizeof(T), !std::is_const_v<T>, cpu), size_(part.count) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(lease_.data()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size_; }
  [[nodiscard]] T& front() const { return *data(); }
  [[nodiscard]] T& back() const { return data()[size_ - 1]; }
  T& operator[](std::size_t i) const { return data()[i]; }

 private:
  detail::lease lease_;
  std::size_t size_;
};

/// A device pointer to a vector's elements, for work on one stream. That work comes after Yoke's earlier
/// calls, and what is in the stream when the guard ends comes before Yoke's later ones. The stream must
/// outlive the guard.
template <class T>
class device_guard {
 public:
  device_guard(const detail::leaf<T>& part, const policy& where)
      : lease_(part.where, part.count * sizeof(T), !std::is_const_v<T>, where), size_(part.count) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(lease_.data()); }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// For the algorithms.
  [[nodiscard]] detail::leaf<T> elements() const { return {data(), size_, true}; }

 private:
  detail::lease lease_;
  std::size_t size_;
};

/// Part of a vector. It follows the elements through a move or swap, and must not outlive them.
template <class T>
class subvector {
 public:
  using value_type = std::remove_const_t<T>;

  subvector() = default;
  explicit subvector(const detail::leaf<T>& part) : part_(part) {}
  template <class Mutable>
    requires std::is_same_v<const Mutable, T>
  subvector(const subvector<Mutable>& other) : part_(other.elements().where, other.size()) {}

  [[nodiscard]] std::size_t size() const { return part_.count; }
  [[nodiscard]] bool empty() const { return part_.count == 0; }

  /// Throws if the part is not inside this one.
  [[nodiscard]] subvector subspan(std::size_t offset, std::size_t count = std::dynamic_extent) const {
    return subvector(part_.part(offset, detail::checked_count(size(), offset, count)));
  }

  /// Brings these elements to the host, waiting for queued calls if they are on a GPU.
  [[nodiscard]] host_guard<const T> read() const { return host_guard<const T>({part_.where, size()}); }
  /// As `read()`, and makes the host's the only current copy.
  [[nodiscard]] host_guard<T> write() const
    requires(!std::is_const_v<T>)
  {
    return host_guard<T>(part_);
  }

  /// The same on a GPU, for work on `stream`.
  [[nodiscard]] device_guard<const T> read(const gpu_policy& where, stream_handle stream) const {
    return {{part_.where, size()}, where.on(stream)};
  }
  [[nodiscard]] device_guard<T> write(const gpu_policy& where, stream_handle stream) const
    requires(!std::is_const_v<T>)
  {
    return {part_, where.on(stream)};
  }

  /// For the algorithms.
  [[nodiscard]] detail::leaf<T> elements() const { return part_; }

 private:
  detail::leaf<T> part_;
};

/// Remembers which devices hold a current copy of each part, and moves only the bytes that are needed.
/// Threads may read it together, or write to different parts.
template <class T>
class vector {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T> && alignof(T) <= 64,
                "yoke::vector holds trivially copyable elements; use std::vector for others");

 public:
  using value_type = T;

  vector() = default;
  explicit vector(std::size_t n) { resize(n); }
  vector(std::size_t n, const T& value) { resize(n, value); }
  vector(std::size_t n, uninitialized_t tag) { resize(n, tag); }
  /// The kind of memory stays with the elements through a resize, copy, move or swap.
  explicit vector(memory_kind kind) : storage_(detail::make_storage(kind)) {}
  vector(std::size_t n, const T& value, memory_kind kind) : vector(kind) { resize(n, value); }
  vector(std::size_t n, uninitialized_t tag, memory_kind kind) : vector(kind) { resize(n, tag); }
  vector(std::initializer_list<T> values) : vector(std::span<const T>(values.begin(), values.size())) {}

  /// A copy of a contiguous host range.
  template <detail::host_range R>
    requires(!detail::located<const R> && std::is_same_v<detail::value_t<const R>, T>)
  explicit vector(const R& values) : vector(std::size(values), uninitialized) {
    detail::copy_on_host(write().data(), std::data(values), size_ * sizeof(T));
  }

  vector(const vector& other)
      : storage_(other.storage_ ? detail::clone(*other.storage_) : nullptr), size_(other.size_) {}
  vector(vector&& other) noexcept { swap(other); }
  vector& operator=(vector other) noexcept {
    swap(other);
    return *this;
  }
  /// Does not wait: the GPU frees the memory after the calls that are queued on it.
  ~vector() = default;

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// Keeps the leading elements where they are. Throws, changing nothing, while a guard lives.
  void resize(std::size_t n, const T& value = T()) { resize_with(n, &value); }
  void resize(std::size_t n, uninitialized_t /*tag*/) { resize_with(n, nullptr); }
  void clear() { resize_with(0, nullptr); }

  void swap(vector& other) noexcept {
    storage_.swap(other.storage_);
    std::swap(size_, other.size_);
  }
  friend void swap(vector& a, vector& b) noexcept { a.swap(b); }

  // As subvector's.
  [[nodiscard]] subvector<T> subspan(std::size_t offset, std::size_t count = std::dynamic_extent) {
    return subvector<T>(elements()).subspan(offset, count);
  }
  [[nodiscard]] subvector<const T> subspan(std::size_t offset,
                                           std::size_t count = std::dynamic_extent) const {
    return subvector<const T>(elements()).subspan(offset, count);
  }
  [[nodiscard]] host_guard<const T> read() const { return subspan(0).read(); }
  [[nodiscard]] host_guard<T> write() { return subspan(0).write(); }
  [[nodiscard]] device_guard<const T> read(const gpu_policy& where, stream_handle stream) const {
    return subspan(0).read(where, stream);
  }
  [[nodiscard]] device_guard<T> write(const gpu_policy& where, stream_handle stream) {
    return subspan(0).write(where, stream);
  }

  // These only say what to write instead: the elements may be on a GPU, so the host needs a guard.
  template <bool Exists = false>
  T& operator[](std::size_t /*i*/) const {
    static_assert(Exists, "index a guard of the yoke::vector: auto host = v.write(); host[i] = x;");
    __builtin_unreachable();
  }
  template <bool Exists = false>
  void begin() const {
    static_assert(Exists, "pass a yoke::vector itself to Yoke, and loop over v.read() or v.write()");
  }
  void end() const {}

  /// For the algorithms.
  [[nodiscard]] detail::leaf<T> elements() { return {detail::address{storage_.get()}, size_}; }
  [[nodiscard]] detail::leaf<const T> elements() const { return {detail::address{storage_.get()}, size_}; }

 private:
  void resize_with(std::size_t n, const T* value) {
    detail::resize(storage_, n, sizeof(T), value);
    size_ = n;
  }

  std::shared_ptr<detail::buffer> storage_;
  std::size_t size_ = 0;
};

template <detail::host_range R>
vector(const R&) -> vector<detail::value_t<const R>>;

/// A host range, used like a vector without being copied: the CPU works on it in place, and a GPU keeps what
/// it was sent. Unless `T` is const, calls may write it, and the range has their results once this ends. The
/// range must outlive this, and meanwhile be changed only through it.
template <class T>
class borrowed : public subvector<T> {
  static_assert(std::is_trivially_copyable_v<T>, "yoke::borrowed needs trivially copyable elements");

 public:
  template <detail::host_range R>
    requires(!detail::located<const R> && std::is_same_v<detail::value_t<R>, std::remove_const_t<T>> &&
             (std::is_const_v<T> || detail::writable_memory<R>))
  explicit borrowed(R& values)
      : borrowed(detail::borrow_storage(std::data(values), std::size(values) * sizeof(T)),
                 std::size(values)) {}
  /// A temporary would be gone before the first call.
  template <detail::host_range R>
    requires(!detail::located<const R>)
  explicit borrowed(const R&& values) = delete;

  borrowed(const borrowed&) = delete;
  borrowed& operator=(const borrowed&) = delete;
  /// Waits for results that are on a GPU. Throws if they are lost, unless an exception is already on its way.
  ~borrowed() noexcept(std::is_const_v<T>) {
    if constexpr (!std::is_const_v<T>) {
      try {
        static_cast<void>(this->read());
      } catch (const error&) {
        if (std::uncaught_exceptions() == unwinding_) throw;
      }
    }
  }

 private:
  borrowed(std::shared_ptr<detail::buffer> storage, std::size_t size)
      : subvector<T>({detail::address{storage.get()}, size}), storage_(std::move(storage)) {}

  std::shared_ptr<detail::buffer> storage_;
  int unwinding_ = std::uncaught_exceptions();
};

template <detail::host_range R>
borrowed(R& values) -> borrowed<std::remove_pointer_t<decltype(std::data(values))>>;

}  // namespace yoke
