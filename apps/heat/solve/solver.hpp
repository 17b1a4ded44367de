// Iterative solvers for one step. Their sums stay on the device and steer the next pass from there, so the
// host can queue many iterations between two looks at the residual.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "solve/field.hpp"

namespace heat {

/// The sums of successive iterations, each in a slot of its own, so that none has to be cleared in between.
class ledger {
 public:
  /// A slot holds the squared norm of the residual that its iteration starts from, and two more sums.
  static constexpr std::size_t width = 3;

  /// Sum `which` of the slot that is `ahead` of the current one; from -2 to 1.
  [[nodiscard]] yoke::subvector<double> sum(int ahead, std::size_t which) {
    return from(ahead).subspan(which, 1);
  }
  /// That slot and those after it.
  [[nodiscard]] yoke::subvector<double> from(int ahead) {
    return slots_.subspan(static_cast<std::size_t>(current_ + ahead) * width);
  }
  void next() { ++current_; }

 private:
  friend class solver;
  static constexpr int kept = 2;
  static constexpr int capacity = 1024;

  yoke::vector<double> slots_{capacity * width, yoke::uninitialized};
  int current_ = kept;
};

struct convergence {
  bool reached = false;
  std::int64_t iterations = 0;
  double residual = 0;
};

class solver {
 public:
  virtual ~solver() = default;

  /// Advances the field by one step. How often the residual is looked at does not change the result, since an
  /// iteration changes nothing once it is within the tolerance.
  convergence solve(std::int64_t max_iterations, bool look_rarely);

 protected:
  /// Iterations come in multiples of `stride`.
  solver(field& state, double tolerance, int stride)
      : state_(state), goal_(tolerance * tolerance), stride_(stride) {}

  /// Fills in the residual of the current slot.
  virtual void begin() = 0;
  /// Leaves the current slot full, and fills in the residual of the next. It is number `k` of its stride.
  virtual void iterate(int k) = 0;

  field& state_;
  const double goal_;  ///< The square of the tolerance.
  ledger sums_;

 private:
  void queue(int count);

  const int stride_;
  std::int64_t last_iterations_ = 0;
};

/// Conjugate gradients with no preconditioner.
std::unique_ptr<solver> plain_solver(field& state, double tolerance);

/// Conjugate gradients preconditioned by a multigrid cycle. Each rank starts on a multiple of `rows_together`
/// rows, which is a power of two above 1.
std::unique_ptr<solver> multigrid_solver(field& state, const problem& posed, coordinate rows_together);

/// `a / b` if `wanted`, and otherwise 0, for a `b` that is not negative. It has no branch, so a loop can
/// hoist it.
YOKE_HOST_DEVICE inline double ratio_if(bool wanted, double a, double b) {
  return static_cast<double>(wanted) * a / (b + 1e-300);
}

}  // namespace heat
