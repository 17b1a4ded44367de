// What each device would charge for a job, given where its data is: the plain figures that the planner
// chooses from.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "plan/planner.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail {

demand demand_of(const job& work);

class offers {
 public:
  /// The place of a GPU that may exist, before CUDA has been asked.
  static constexpr int unknown_gpu = -2;

  /// For the default policy, or the CPU's alone for `seq` and `cpu`.
  explicit offers(const job& work);

  [[nodiscard]] std::span<offer> all() { return {offers_.data(), count_}; }

  /// Takes out a GPU that has refused the job, or puts the real ones for `unknown_gpu`. The CPU is the last
  /// resort.
  void drop(const offer& refused);

  /// Books what the best other device would have saved or lost, against the cost of starting it and of moving
  /// the vectors to it. So a loop that gains by a move ends up making it, though no one call would pay for
  /// it.
  void settle(const offer& taken);

 private:
  void add(int place);
  void add_gpus();
  /// The time to make the vectors current in `place`, less their regret.
  [[nodiscard]] double moving_time(int place) const;

  static constexpr std::size_t most = 17;

  const job& work_;
  std::array<offer, most> offers_;
  std::size_t count_ = 0;
};

}  // namespace yoke::detail
