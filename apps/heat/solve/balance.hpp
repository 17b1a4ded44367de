// Whether ranks should share their rows out again, from how long each has worked on its own.
//
// A core that was slow a moment ago may be quick now. So the shares that one stretch of steps suggests are
// taken only if they would have shortened the next stretch too, by enough to pay for the move.
#pragma once

#include <cstdint>
#include <vector>
#include <yoke/extents.hpp>

namespace heat {

class balance {
 public:
  /// Each rank starts on a multiple of `unit` rows.
  explicit balance(yoke::coordinate unit) : unit_(unit) {}

  struct step {
    double working;     ///< Seconds, without those spent waiting for other ranks.
    double setting_up;  ///< Seconds that making the grids took.
    std::int64_t steps_left;
  };

  /// All ranks call it after a step over `cells`, and get the same answer. If that is true, `mpi::distribute`
  /// now gives the better shares. None is over a quarter more than at first, but for rounding to `unit`.
  bool wants_move(const yoke::extents<2>& cells, const step& latest);

 private:
  yoke::coordinate unit_;
  std::vector<double> first_;      ///< Each rank's part of the rows, at the start.
  std::vector<double> suggested_;  ///< By the last stretch.
  double working_ = 0;             ///< In this stretch.
  double steps_ = 0;
  double steps_since_move_ = 0;
};

}  // namespace heat
