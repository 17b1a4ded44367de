// Yoke's own threads. A run has a share for each, but waits for none to come: the caller does the share of a
// helper that is asleep, or whose core another process has.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <deque>

namespace yoke::detail {

inline double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

/// `call(context, k)` does share k, and must not throw.
struct shares {
  int count;
  void (*call)(const void* context, int share);
  const void* context;
  const void* reads = nullptr;  ///< Where on the caller's stack the shares find their arguments.
};

/// One caller at a time. Its threads never end, so it must never be destroyed.
class pool {
 public:
  /// Share 0 is the caller's, and share k goes to the same helper in every run, if that comes in time.
  void run(const shares& work);

  /// Seconds, summed over all helpers so far.
  struct usage {
    double running = 0;
    double displaced = 0;  ///< Ready for work, on a core that another thread had.
  };
  [[nodiscard]] usage used() const;

  /// Whether the calling thread is a helper.
  static bool is_helper();

 private:
  // Intel's cores fetch lines in pairs.
  static constexpr std::size_t apart = 128;

  struct alignas(apart) seat {
    /// A run's ticket once this share is claimed, and one more when it is done. It only grows, so a helper
    /// that is late claims nothing.
    std::atomic<std::uint64_t> state{0};
    pool* owner = nullptr;
    int share = 0;
    bool filled = false;
    pthread_t thread{};

    bool claim(std::uint64_t ticket, std::uint64_t seen);
  };

  void add_helper();
  void serve(seat& own);
  std::uint64_t next_ticket(std::uint64_t seen);
  void sleep(std::uint64_t seen);

  // What helpers read in every run is on one line.
  alignas(apart) std::atomic<std::uint64_t> ticket_{0};  ///< The run's number, and below it its shares.
  std::atomic<const void*> context_{nullptr};
  std::atomic<const void*> reads_{nullptr};
  void (*call_)(const void*, int) = nullptr;

  alignas(apart) std::atomic<bool> asleep_{false};
  std::atomic<int> bell_{0};
  std::atomic<int> absent_{0};  ///< Helpers that are asleep, or have yet to start.
  std::atomic<double> displaced_{0};
  std::uint64_t runs_ = 0;
  std::deque<seat> seats_;
};

}  // namespace yoke::detail
