// The process's threads while a call is split. One leads each device; the rest take whatever pieces the
// leaders post, a GPU's copies before the CPU's own work. So no core is set aside for staging.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <vector>

namespace yoke::detail {

class gang {
 public:
  /// A leader for each of `gpus`, and after them one for the CPU if it takes part.
  gang(int threads, std::size_t gpus, bool with_cpu);

  /// Calls `lead(k)` for each leader, which must not throw. Teams that a leader runs draw on the gang.
  void run(const std::function<void(std::size_t leader)>& lead);

  /// The gang that this thread leads a device of, unless it is inside a piece.
  static gang* led();

  /// Calls `piece(k, worker)`, which must not throw, for each k below `pieces`. They start in order.
  void post(std::size_t pieces, const std::function<void(std::size_t k, int worker)>& piece);

  /// Workers' numbers are below this.
  [[nodiscard]] int size() const { return size_; }
  /// Summed over threads, so far.
  [[nodiscard]] double seconds_copying() const { return copying_.load(std::memory_order_relaxed); }

 private:
  /// One leader's pieces. The counts only grow, so a helper that is late claims nothing.
  struct alignas(64) board {
    const std::function<void(std::size_t, int)>* piece = nullptr;
    std::size_t first = 0;
    std::atomic<std::size_t> posted{0};
    std::atomic<std::size_t> claimed{0};
    std::atomic<std::size_t> done{0};
    std::atomic<bool> has_leader{false};
  };

  /// Runs a piece from the first of boards [begin, end) that has one.
  bool help(std::size_t begin, std::size_t end);

  int size_;
  std::size_t gpus_;
  std::vector<board> boards_;
  std::atomic<double> copying_{0};
};

}  // namespace yoke::detail
