// What each device would charge for a job, given where its data is: the plain figures that the planner
// chooses from.
#pragma once

#include <cstddef>
#include <span>

#include "execute/split.hpp"
#include "plan/machine.hpp"
#include "plan/planner.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail {

/// All but the model and the power.
demand demand_of(const job& work);

/// What the job sends over the link of GPU `place` each time that it runs there.
crossing crossing_of(const job& work, int place);

/// Notes whether a call on GPU `place` was left running.
void note_queued(int place, bool queued);

/// Whether the policy leaves the choice of device to Yoke.
inline bool is_open(const policy& where) {
  using enum policy::kind;
  return where.where == fastest || where.where == split || where.where == least_energy;
}

class offers {
 public:
  /// The place of a GPU that may exist, before CUDA has been asked.
  static constexpr int unknown_gpu = -2;

  /// Each device that the job's policy allows.
  offers(const job& work, const machine& known);

  [[nodiscard]] std::span<offer> all() { return {offers_, count_}; }

  /// Prices them, with a split where there can be one, and picks one.
  choice choose(const demand& asked);

  /// The devices of a split, as `choose` has priced them, in the order of `all`.
  [[nodiscard]] std::span<share> shares() { return {shares_, count_ - 1}; }

  /// Takes out a GPU that has refused the job, or puts the real ones for `unknown_gpu`. The CPU is the last
  /// resort.
  void drop(const offer& refused);

  /// Books what the best other device would have saved or lost, against the cost of starting it and of moving
  /// the vectors to it. So a loop that gains by a move ends up making it, though no one call would pay for
  /// it.
  void settle(const choice& made);

  /// After the call, which spent `moving` on putting its vectors in place. A call that was free to write a
  /// vector anywhere, and chose a GPU, is charged if the next call that cares has to fetch it.
  void charge_makers(const choice& made, double moving) const;

 private:
  void add(int place);
  void add_gpus();
  void add_split(planner& plan, const demand& asked);
  [[nodiscard]] double link_time(int gpu, double bytes, bool up) const;
  /// The time to make a vector's operand current in `place`.
  [[nodiscard]] double move_time(const operand& each, int place) const;

  static constexpr std::size_t most_gpus = 16;

  const job& work_;
  const machine& known_;
  union {
    offer offers_[most_gpus + 2];  // In a union, so that it is not cleared first.
  };
  union {
    share shares_[most_gpus + 1];
  };
  std::size_t count_ = 0;
};

}  // namespace yoke::detail
