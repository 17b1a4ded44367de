// Descriptors, memory and threads that behave well inside somebody else's program.
#pragma once

#include <poll.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>

namespace yoke::remote {

using steady = std::chrono::steady_clock;

/// One connection failed. Another may work.
struct connection_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The system's words for an `errno`.
std::string error_text(int code);

/// Owns a file descriptor, or nothing if it is negative.
class descriptor {
 public:
  descriptor() = default;
  explicit descriptor(int owned) noexcept;
  descriptor(descriptor&& other) noexcept { *this = std::move(other); }
  descriptor& operator=(descriptor&& other) noexcept;
  ~descriptor();

  [[nodiscard]] int get() const noexcept { return number_; }
  explicit operator bool() const noexcept { return number_ >= 0; }

  /// In a forked child, closes the descriptors that the parent owned. Their owners must never be used or
  /// destroyed there. Takes no lock.
  static void close_inherited() noexcept;

 private:
  int number_ = -1;
  std::atomic<std::uint64_t>* entry_ = nullptr;
};

/// Two connected local sockets of `type`, which close on exec. Throws `link_error`.
std::array<descriptor, 2> socket_pair(int type);

/// Wakes a thread that polls. It stays readable until it is cleared.
class bell {
 public:
  bell();
  void ring() const noexcept;
  void clear() const noexcept;
  [[nodiscard]] int get() const noexcept { return event_.get(); }

 private:
  descriptor event_;
};

/// Waits for one of the events, a signal or the timeout. Negative descriptors are skipped.
void poll_for(std::span<pollfd> watched, steady::duration timeout) noexcept;

/// How long a step of making a connection may wait.
struct wait_limit {
  steady::time_point deadline;
  steady::duration each_wait = std::chrono::hours(1);
  const bell* interruption = nullptr;  ///< When it rings, `cancelled` is asked.
  std::function<bool()> cancelled{};

  /// Returns when `socket` has one of `events`, or else throws `connection_error`.
  void wait(int socket, short events) const;
};

/// Bytes that take up memory only once they are touched.
class pages {
 public:
  /// `dense` says that all of them will be used if any is.
  explicit pages(std::size_t size, bool dense = false);
  pages(const pages&) = delete;
  pages& operator=(const pages&) = delete;
  ~pages();

  [[nodiscard]] std::byte* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  /// Gives the memory back, and loses its contents.
  void release() noexcept;

 private:
  std::byte* data_;
  std::size_t size_;
};

/// Starts a thread that never receives the program's signals.
std::thread background_thread(const char* name, std::function<void()> work);

/// The cores that this thread may run on.
int available_cores() noexcept;

template <class T>
std::span<const std::byte> bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

template <class T>
std::span<std::byte> writable_bytes_of(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

}  // namespace yoke::remote
