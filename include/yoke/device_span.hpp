#pragma once

#include <cstddef>
#include <span>

#include "yoke/detail/view.hpp"

namespace yoke {

/// GPU memory that the caller owns. A call on it comes after earlier work on the default stream, or on the
/// stream of its policy. A call that runs elsewhere copies it there and back.
template <class T>
class device_span {
  static_assert(std::is_trivially_copyable_v<T>, "device memory holds trivially copyable elements");

 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;

  constexpr device_span() = default;
  constexpr device_span(T* data, std::size_t size) : data_(data), size_(size) {}
  template <class Mutable>
    requires std::is_same_v<const Mutable, T>
  constexpr device_span(const device_span<Mutable>& other) : data_(other.data()), size_(other.size()) {}

  [[nodiscard]] constexpr T* data() const { return data_; }
  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }

  /// Throws if the part is not inside this span.
  [[nodiscard]] device_span subspan(std::size_t offset, std::size_t count = std::dynamic_extent) const {
    count = detail::checked_count(size_, offset, count);
    return {data_ + offset, count};
  }

  /// For the algorithms.
  [[nodiscard]] detail::leaf<T> elements() const { return {data_, size_, true}; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace yoke
