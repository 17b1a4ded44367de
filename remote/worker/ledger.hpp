// How much of each GPU the workers of one lease hold.
#pragma once

#include <cstddef>

namespace yoke::remote {

/// A view of a file that those workers have open. Each locks a stretch of it as long as what it holds, so the
/// system strikes out a worker that dies. With a negative `file` there are no others, and nothing is done.
class ledger {
 public:
  explicit ledger(int file) : file_(file) {}

  /// Sets what this process holds.
  void note(int gpu, std::size_t bytes) const;
  /// Each one's bytes are rounded up to KiB.
  [[nodiscard]] std::size_t held_by_others(int gpu) const;

  /// Keeps other processes out, but not other threads.
  void lock() const;
  void unlock() const;

 private:
  int file_;
};

}  // namespace yoke::remote
