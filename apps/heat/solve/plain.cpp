// Conjugate gradients in two passes, which move 56 bytes a cell between them.
//
// The next residual's norm follows from p.Ap and Ap.Ap (Meurant, 1987), so one pass can finish an iteration.
// Neither Ap nor the residual is stored: one is a stencil of p, and the other is p - beta * (the last p). And
// u takes two directions at a time, while both are at hand.
#include <cmath>
#include <yoke/mpi/job.hpp>

#include "solve/solver.hpp"

namespace heat {
namespace {

struct step_lengths {
  double alpha;
  double beta;
};

/// From a slot of r.r, p.Ap and Ap.Ap.
YOKE_HOST_DEVICE inline step_lengths lengths_of(double rr, double pw, double ww, double goal) {
  const double alpha = ratio_if(rr > goal, rr, pw);
  const double beta = ratio_if(true, alpha * ww, pw) - 1;
  return {alpha, (beta + std::fabs(beta)) / 2};
}

/// Fills in the rest of a slot. Among ranks, its sums are only this rank's.
void measure_direction(const field& state, const doubles& direction, const yoke::subvector<double>& slot) {
  const stencil step = state.step;
  yoke::for_each_index(state.where, state.cells,
                       YOKE_FN((coordinate i, coordinate j, auto k, auto p, auto pw, auto ww) {
                         const double w = p(i, j) + step.outflow(k, p, i, j);
                         pw.add(0, p(i, j) * w);
                         ww.add(0, w * w);
                       }),
                       yoke::read(state.k), yoke::read(direction), yoke::sum_into(slot.subspan(1, 1)).on_this_rank(),
                       yoke::sum_into(slot.subspan(2, 1)).on_this_rank());
}

void add_over_ranks(const yoke::subvector<double>& sums) {
  if (yoke::mpi::ranks() != 1) yoke::mpi::all_sum(std::span<double>(sums.write().data(), sums.size()));
}

/// Replaces the last direction by the next. With `u`, also moves that along the last and the current one.
struct turn {
  stencil step;
  double goal;

  template <class Slots, class K, class P, class Other, class Sum, class... U>
  YOKE_HOST_DEVICE void operator()(coordinate i, coordinate j, const Slots& s, K k, P p, Other other, Sum rr,
                                   U... u) const {
    const step_lengths last = lengths_of(s[0], s[1], s[2], goal);
    const step_lengths now = lengths_of(s[3], s[4], s[5], goal);
    const double own = p(i, j);
    const double before = other(i, j);
    const double r = (own - last.beta * before) - now.alpha * (own + step.outflow(k, p, i, j));
    ((u(i, j) += last.alpha * before + now.alpha * own), ...);
    other(i, j) = r + now.beta * own;
    rr.add(0, r * r);
  }
};

class plain final : public solver {
 public:
  plain(field& state, double tolerance)
      : solver(state, tolerance, 2), p_(state.cells, 1), other_(state.cells, 1) {}

 private:
  void begin() override {
    first_residual(state_, p_, sums_.sum(0, 0));
    measure_direction(state_, p_, sums_.from(0));
    add_over_ranks(sums_.from(0).subspan(1, 2));
  }

  /// It ends with the next one's first pass, so that ranks meet once, for all of a slot.
  void iterate(int k) override {
    k == 0 ? finish() : finish(yoke::update(state_.u));
    swap(p_, other_);
    measure_direction(state_, p_, sums_.from(1));
    add_over_ranks(sums_.from(1).subspan(0, ledger::width));
  }

  template <class... U>
  void finish(const U&... u) {
    yoke::for_each_index(state_.where, state_.cells, yoke::portable(turn{state_.step, goal_}),
                         yoke::read_once<2 * ledger::width>(sums_.from(-1)), yoke::read(state_.k),
                         yoke::read(p_), yoke::update(other_), yoke::sum_into(sums_.sum(1, 0)).on_this_rank(),
                         u...);
  }

  doubles p_;
  doubles other_;
};

}  // namespace

std::unique_ptr<solver> plain_solver(field& state, double tolerance) {
  return std::make_unique<plain>(state, tolerance);
}

}  // namespace heat
