// Conjugate gradients, preconditioned by a multigrid cycle.
//
// u and the residual are doubles, and set the accuracy. The cycle and the direction are floats, which only
// steer. The cycle gets the residual over the norm of the one before, to keep it within their range.
#include <cmath>

#include "solve/cycle.hpp"

namespace heat {
namespace {

// A slot holds r.r, then the product of the cycle's input and output, then p.Ap.

/// `p = z + beta * (the last p)`
struct new_direction {
  yoke::cells<const float, 2> z, last;
  float beta;

  YOKE_HOST_DEVICE float operator()(coordinate i, coordinate j) const { return z(i, j) + beta * last(i, j); }
};

/// r.z and the scale of the next input take roots, which a loop on the CPU would work out for each cell.
struct scalars {
  static constexpr std::size_t count = 3;
  static constexpr std::size_t beta = 0, product = 1, scale = 2;
};

void find_scalars(const field& state, ledger& sums, yoke::vector<double>& found) {
  yoke::for_each_index(state.where, 1, YOKE_FN((std::size_t, auto s, auto out) {
                         const double product = s[7] * std::sqrt(s[3]);
                         out[scalars::beta] = ratio_if(s[4] * s[0] > 0, product, s[4] * std::sqrt(s[0]));
                         out[scalars::product] = product;
                         out[scalars::scale] = ratio_if(s[6] > 0, 1, std::sqrt(s[6]));
                       }),
                       yoke::read(sums.from(-2).subspan(0, 3 * ledger::width)), yoke::overwrite(found));
}

void turn_direction(const field& state, const yoke::vector<double>& found, const floats& z,
                    const floats& last, floats& direction, ledger& sums) {
  const stencil step = state.step;
  yoke::for_each_index(
      state.where, state.cells,
      YOKE_FN((coordinate i, coordinate j, auto s, auto k, auto cycled, auto before, auto next, auto pw) {
        const new_direction p{cycled, before, static_cast<float>(s[scalars::beta])};
        const float own = p(i, j);
        // As a sum of squares over faces, rounding in the direction cannot make it negative.
        const double value = own, across = value - p(i, j - 1), down = value - p(i - 1, j);
        pw.add(0, value * value + step.left(k, i, j) * across * across + step.below(k, i, j) * down * down);
        next(i, j) = own;
      }),
      yoke::read_once<scalars::count>(found), yoke::read(state.k), yoke::read(z), yoke::read(last),
      yoke::overwrite(direction), yoke::sum_into(sums.sum(0, 2)));
}

/// Moves u and the residual along the direction, and sets the cycle's next input.
void advance(field& state, double goal, const yoke::vector<double>& found, const floats& direction,
             doubles& residual, floats& input, ledger& sums) {
  const stencil step = state.step;
  yoke::for_each_index(
      state.where, state.cells,
      YOKE_FN((coordinate i, coordinate j, auto slot, auto s, auto k, auto p, auto u, auto r, auto scaled, auto rr) {
        const double alpha = ratio_if((slot[0] > goal) & (slot[2] > 0), s[scalars::product], slot[2]);
        const double own = p(i, j);
        const double rest = r(i, j) - alpha * (own + step.outflow(k, p, i, j));
        u(i, j) += alpha * own;
        r(i, j) = rest;
        scaled(i, j) = static_cast<float>(rest * s[scalars::scale]);
        rr.add(0, rest * rest);
      }),
      yoke::read_once<ledger::width>(sums.from(0)), yoke::read_once<scalars::count>(found), yoke::read(state.k),
      yoke::read(direction), yoke::update(state.u), yoke::update(residual), yoke::write(input),
      yoke::sum_into(sums.sum(1, 0)));
}

class multigrid final : public solver {
 public:
  multigrid(field& state, const problem& posed, coordinate rows_together)
      : solver(state, posed.residual_wanted(), 1),
        levels_(build_levels(state, posed, rows_together)),
        residual_(state.cells),
        p_(state.cells, 1),
        last_(state.cells, 1) {}

 private:
  /// A slot with only a residual is a step of no length, which sets the cycle's first input.
  void begin() override {
    first_residual(state_, residual_, sums_.sum(0, 0));
    find_scalars(state_, sums_, scalars_);
    advance(state_, goal_, scalars_, p_, residual_, levels_[0].r, sums_);
    sums_.next();
  }

  void iterate(int /*k*/) override {
    run_cycle(state_.where, levels_, sums_.sum(0, 1));
    find_scalars(state_, sums_, scalars_);
    swap(p_, last_);
    turn_direction(state_, scalars_, levels_[0].z, last_, p_, sums_);
    advance(state_, goal_, scalars_, p_, residual_, levels_[0].r, sums_);
  }

  std::vector<level> levels_;
  doubles residual_;
  floats p_;
  floats last_;
  yoke::vector<double> scalars_{scalars::count, yoke::uninitialized};
};

}  // namespace

std::unique_ptr<solver> multigrid_solver(field& state, const problem& posed, coordinate rows_together) {
  return std::make_unique<multigrid>(state, posed, rows_together);
}

}  // namespace heat
