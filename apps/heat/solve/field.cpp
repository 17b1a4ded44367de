#include "solve/field.hpp"

#include <algorithm>
#include <cmath>
#include <yoke/mpi/grid.hpp>

namespace heat {
namespace {

/// A place along an axis, in cells from the origin.
double in_cells(const problem& posed, std::size_t axis, double place) {
  return (place - posed.origin[axis]) / posed.cell_size(axis);
}

/// Sets the cells that a region covers to `value`.
void paint(const problem& posed, const region& area, double value, const yoke::policy& where,
           doubles& target) {
  constexpr double inset = 0.01;
  yoke::point<2> low{};
  yoke::point<2> high{};
  for (const std::size_t axis : {0, 1}) {
    const double from = area.radius ? area.low[axis] - *area.radius : area.low[axis];
    const double to = area.radius ? area.low[axis] + *area.radius : area.high[axis];
    const auto cell = [&](double at) {
      return static_cast<coordinate>(std::clamp(at, 0.0, static_cast<double>(posed.cells[axis])));
    };
    low[1 - axis] = cell(std::ceil(in_cells(posed, axis, from) + inset) - 1);
    high[1 - axis] = cell(std::ceil(in_cells(posed, axis, to) - inset));
  }
  const bool disc = area.radius.has_value();
  const double radius = area.radius.value_or(0);
  const double dx = posed.cell_size(0), dy = posed.cell_size(1);
  const double x0 = posed.origin[0] - area.low[0], y0 = posed.origin[1] - area.low[1];
  yoke::for_each_index(where, target.extents().between(low, high), YOKE_FN((coordinate i, coordinate j, auto v) {
                         const double x = x0 + (static_cast<double>(j) + 0.5) * dx;
                         const double y = y0 + (static_cast<double>(i) + 0.5) * dy;
                         if (!disc || x * x + y * y <= radius * radius) v(i, j) = value;
                       }),
                       yoke::write(target));
}

template <class Quantity>
void paint_all(const problem& posed, const yoke::policy& where, doubles& target, const Quantity& of) {
  const region all{{}, posed.origin, {limits::largest * 4, limits::largest * 4}};
  paint(posed, all, of(posed.background), where, target);
  for (const region& area : posed.regions) paint(posed, area, of(area.fill), where, target);
}

doubles paint_conductivity(const problem& posed, const yoke::extents<2>& cells, const yoke::policy& where) {
  doubles k(cells, 1, yoke::fixed(wall), wall);
  paint_all(posed, where, k, [&](const material& m) { return posed.conductivity(m); });
  return k;
}

}  // namespace

field paint_field(const problem& posed, const yoke::extents<2>& cells, const yoke::policy& where) {
  const auto weight = [&](std::size_t axis) {
    return posed.time_step / (4 * posed.cell_size(axis) * posed.cell_size(axis));
  };
  field made{
      where, cells, {weight(0), weight(1)}, doubles(cells, 1), paint_conductivity(posed, cells, where)};
  paint_all(posed, where, made.u, [](const material& m) { return m.density * m.energy; });
  return made;
}

void move_field(const problem& posed, const yoke::extents<2>& cells, field& state) {
  yoke::mpi::redistribute(state.u, cells);
  state.k = paint_conductivity(posed, cells, state.where);
  state.cells = cells;
}

doubles paint_density(const problem& posed, const field& state) {
  doubles density(state.cells);
  paint_all(posed, yoke::cpu, density, [](const material& m) { return m.density; });
  return density;
}

void first_residual(const field& state, doubles& r, const yoke::subvector<double>& squares) {
  const stencil step = state.step;
  yoke::for_each_index(state.where, state.cells,
                       YOKE_FN((coordinate i, coordinate j, auto k, auto u, auto residual, auto sum) {
                         const double value = -step.outflow(k, u, i, j);
                         residual(i, j) = value;
                         sum.add(0, value * value);
                       }),
                       yoke::read(state.k), yoke::read(state.u), yoke::overwrite(r), yoke::sum_into(squares));
}

totals add_up(const problem& posed, const field& state) {
  yoke::vector<double> sums(2);
  const bool by_density = posed.conducts_by_density;
  yoke::for_each_index(state.where, state.cells,
                       YOKE_FN((coordinate i, coordinate j, auto k, auto u, auto weighted, auto plain) {
                         weighted.add(0, (by_density ? k(i, j) : 1 / k(i, j)) * u(i, j));
                         plain.add(0, u(i, j));
                       }),
                       yoke::read(state.k).within(0), yoke::read(state.u).within(0),
                       yoke::sum_into(sums.subspan(0, 1)), yoke::sum_into(sums.subspan(1, 1)));
  const double area = posed.cell_size(0) * posed.cell_size(1);
  const auto found = sums.read();
  return {area * found[0], area * found[1]};
}

}  // namespace heat
