// What yoke::vector needs of its storage, in bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "yoke/detail/job.hpp"

namespace yoke {

/// How a yoke::vector's elements reach the device that uses them. Where there is no GPU, or one that cannot
/// share managed memory with the host, each is `copies`.
enum class memory_kind : std::uint8_t {
  copies,      ///< Each device has its own, and Yoke moves the bytes that a call needs.
  managed,     ///< CUDA's managed memory, whose pages move when they are touched.
  prefetched,  ///< The same, but Yoke prefetches the pages that a call needs.
};

}  // namespace yoke

namespace yoke::detail {

/// Empty storage.
std::shared_ptr<buffer> make_storage(memory_kind kind);

/// Storage whose host copy is the caller's memory, which it never frees, and writes only where a call or
/// guard has.
std::shared_ptr<buffer> borrow_storage(const void* memory, std::size_t bytes);

/// memcpy, on all cores if that pays.
void copy_on_host(void* to, const void* from, std::size_t bytes);

/// Resizes `storage`, making it if it is null. New elements are copies of `*value`, or indeterminate if that
/// is null.
void resize(std::shared_ptr<buffer>& storage, std::size_t count, std::size_t element, const void* value);

/// A copy, made where the data is.
std::shared_ptr<buffer> clone(buffer& source);

/// Access to part of a buffer on the host or a GPU, from construction to destruction. Keeps the buffer alive.
class lease {
 public:
  /// On the host, unless `where` is a GPU policy.
  lease(const address& first, std::size_t bytes, bool write, const policy& where);
  lease(lease&&) noexcept = default;
  lease& operator=(lease&& other) noexcept;
  lease(const lease&) = delete;
  lease& operator=(const lease&) = delete;
  ~lease();

  [[nodiscard]] void* data() const { return data_; }

 private:
  void release() noexcept;

  std::shared_ptr<buffer> storage_;
  void* data_ = nullptr;
  std::size_t ticket_ = 0;
  int place_ = 0;
  stream_handle stream_ = nullptr;
};

}  // namespace yoke::detail
