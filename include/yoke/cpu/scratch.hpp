// Temporary host memory for CPU kernels.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

#include "yoke/cpu/primitives.hpp"
#include "yoke/cpu/team.hpp"
#include "yoke/detail/element.hpp"

namespace yoke::detail {

/// `rows` arrays of `length` elements that share no cache line, with indeterminate values if they are plain.
/// Small ones live on the stack.
template <class T>
class scratch {
 public:
  explicit scratch(std::size_t length, int rows = 1) : stride_(rows == 1 ? length : round_up(length, line)) {
    const std::size_t count = stride_ * static_cast<std::size_t>(rows);
    if constexpr (plain<T> && alignof(T) <= line) {
      if (count * sizeof(T) > sizeof(local_)) heap_.reset(static_cast<T*>(allocate_host(count * sizeof(T))));
    } else {
      heap_.reset(new T[count]);
    }
    data_ = heap_ ? heap_.get() : reinterpret_cast<T*>(local_);
  }
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch() = default;

  [[nodiscard]] T* row(int which = 0) const { return data_ + stride_ * static_cast<std::size_t>(which); }

 private:
  static constexpr std::size_t line = 64;

  struct release {
    void operator()(T* data) const {
      if constexpr (plain<T> && alignof(T) <= line) {
        std::free(data);
      } else {
        delete[] data;
      }
    }
  };

  alignas(line) unsigned char local_[8192 + line];
  std::size_t stride_;
  std::unique_ptr<T, release> heap_;
  T* data_;
};

}  // namespace yoke::detail
