// The temperature and the conductivity of a problem, and the operator of one implicit step.
#pragma once

#include <cmath>
#include <yoke/grid.hpp>

#include "problem/problem.hpp"

namespace heat {

using yoke::coordinate;
using doubles = yoke::grid<double, 2>;
using floats = yoke::grid<float, 2>;

/// The conductivity outside the domain. It makes the sum over a face negative, which `stencil` takes as 0.
inline constexpr double wall = -1e300;

/// A step solves `A u' = u`, where `A v = v + outflow(v)`. Rows are y.
struct stencil {
  double x;  ///< A quarter of the time step over the square of a cell's size.
  double y;

  /// Between cell (i, j) and the one to its left, or below it.
  template <class K>
  YOKE_HOST_DEVICE double left(const K& k, coordinate i, coordinate j) const {
    return x * face(k(i, j - 1), k(i, j));
  }
  template <class K>
  YOKE_HOST_DEVICE double below(const K& k, coordinate i, coordinate j) const {
    return y * face(k(i - 1, j), k(i, j));
  }

  template <class K, class V>
  YOKE_HOST_DEVICE double outflow(const K& k, const V& v, coordinate i, coordinate j) const {
    const double own = v(i, j);
    const double here = k(i, j);
    return x * (face(k(i, j - 1), here) * (own - v(i, j - 1)) +
                face(here, k(i, j + 1)) * (own - v(i, j + 1))) +
           y * (face(k(i - 1, j), here) * (own - v(i - 1, j)) +
                face(here, k(i + 1, j)) * (own - v(i + 1, j)));
  }

 private:
  /// Four times the mean, or 0 at a wall. A comparison would take a GPU five instructions more.
  YOKE_HOST_DEVICE static double face(double a, double b) { return (a + b) + std::fabs(a + b); }
};

struct field {
  yoke::policy where;
  yoke::extents<2> cells;
  stencil step;
  doubles u;  ///< Density times energy.
  doubles k;  ///< Conductivity.
};

/// The state before the first step, on `cells`, which have the problem's sizes.
field paint_field(const problem& posed, const yoke::extents<2>& cells, const yoke::policy& where);

/// Shares the rows out as `cells` are.
void move_field(const problem& posed, const yoke::extents<2>& cells, field& state);

doubles paint_density(const problem& posed, const field& state);

/// Sets `r` to the residual of taking u for its next value, and adds its squares to `squares`.
void first_residual(const field& state, doubles& r, const yoke::subvector<double>& squares);

totals add_up(const problem& posed, const field& state);

}  // namespace heat
