// The places where a test's data can live, behind one interface.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>
#include <yoke/yoke.hpp>

#include "data.hpp"
#include "expect.hpp"

namespace yoke_test {

/// The contents of a yoke::vector or a subvector.
template <typename Vector>
auto to_host(const Vector& resident) {
  const auto guard = resident.read();
  return std::vector(guard.data(), guard.data() + guard.size());
}

template <typename T>
struct in_std_vector {
  std::vector<T> all;

  explicit in_std_vector(const std::vector<T>& values) { all = values; }
  auto part(std::size_t offset, std::size_t n) { return std::span<T>(all).subspan(offset, n); }
  [[nodiscard]] std::vector<T> values() const { return all; }
};

template <typename T>
struct in_yoke_vector {
  yoke::vector<T> all;

  explicit in_yoke_vector(const std::vector<T>& values) : all(values) {}
  auto part(std::size_t offset, std::size_t n) { return all.subspan(offset, n); }
  [[nodiscard]] std::vector<T> values() const { return to_host(all); }
};

#ifdef __CUDACC__
template <typename T>
class in_device_memory {
 public:
  explicit in_device_memory(const std::vector<T>& values) : size_(values.size()) {
    EXPECT_EQ(cudaMalloc(&data_, size_ * sizeof(T)), cudaSuccess);
    EXPECT_EQ(cudaMemcpy(data_, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice), cudaSuccess);
    // A copy from pageable memory may return before it lands.
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  }
  in_device_memory(const in_device_memory&) = delete;
  in_device_memory& operator=(const in_device_memory&) = delete;
  ~in_device_memory() { cudaFree(data_); }

  T* data() { return data_; }
  auto part(std::size_t offset, std::size_t n) { return yoke::device_span<T>(data_ + offset, n); }
  [[nodiscard]] std::vector<T> values() const {
    std::vector<T> copy(size_);
    EXPECT_EQ(cudaMemcpy(copy.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost), cudaSuccess);
    return copy;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};
#endif

/// A range that starts `offset` elements into its storage, between blank margins.
template <template <typename> class Storage, typename T>
class held {
 public:
  held(const std::vector<T>& values, std::size_t offset)
      : offset_(offset), size_(values.size()), storage_(with_margins(values, offset)) {}

  auto range() { return storage_.part(offset_, size_); }

  /// Fails the test if anything was written to the margins.
  [[nodiscard]] std::vector<T> values() const {
    std::vector<T> all = storage_.values();
    const auto first = all.begin() + static_cast<std::ptrdiff_t>(offset_);
    const auto last = first + static_cast<std::ptrdiff_t>(size_);
    std::vector<T> inside(first, last);
    all.erase(first, last);
    EXPECT_TRUE(same(all, blank<T>(offset_ + margin))) << "written outside the range";
    return inside;
  }

 private:
  static constexpr std::size_t margin = 16;

  static std::vector<T> with_margins(const std::vector<T>& values, std::size_t offset) {
    std::vector<T> all = blank<T>(offset + values.size() + margin);
    std::copy(values.begin(), values.end(), all.begin() + static_cast<std::ptrdiff_t>(offset));
    return all;
  }

  std::size_t offset_;
  std::size_t size_;
  Storage<T> storage_;
};

/// Puts ranges in `Storage`. With a `skew`, each starts at a different misalignment.
template <template <typename> class Storage>
class home {
 public:
  explicit home(std::size_t skew) : skew_(skew) {}

  template <typename T>
  held<Storage, T> hold(const std::vector<T>& values) {
    offset_ = (offset_ + skew_) % 8;
    return held<Storage, T>(values, offset_);
  }

 private:
  std::size_t skew_;
  std::size_t offset_ = 0;
};

}  // namespace yoke_test
