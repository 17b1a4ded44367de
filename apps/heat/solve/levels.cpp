#include "solve/levels.hpp"

#include <algorithm>
#include <yoke/mpi/grid.hpp>

namespace heat {
namespace {

void set_finest(const field& state, level& finest) {
  const stencil step = state.step;
  yoke::for_each_index(state.where, state.cells,
                       YOKE_FN((coordinate i, coordinate j, auto k, auto mass, auto left, auto below) {
                         mass(i, j) = 1;
                         left(i, j) = static_cast<float>(step.left(k, i, j));
                         below(i, j) = static_cast<float>(step.below(k, i, j));
                       }),
                       yoke::read(state.k), yoke::write(finest.mass), yoke::write(finest.left),
                       yoke::write(finest.below));
}

/// Sets each coarse cell to `scale` times the sum of the first `rows` by `columns` of its group.
void sum_groups(const yoke::policy& where, const level& fine, const floats& from, coordinate rows,
                coordinate columns, float scale, floats& to) {
  const coordinate height = fine.group[0], width = fine.group[1];
  yoke::for_each_index(where, fine.groups, YOKE_FN((coordinate i, coordinate j, auto parts, auto whole) {
                         float sum = 0;
                         for (coordinate a = 0; a < rows; ++a) {
                           for (coordinate b = 0; b < columns; ++b) sum += parts(i * height + a, j * width + b);
                         }
                         whole(i, j) = scale * sum;
                       }),
                       yoke::read(from).within(0).per_index(height), yoke::write(to));
  share_coarse(fine, to);
}

void invert_diagonal(const yoke::policy& where, level& at) {
  yoke::for_each_index(where, at.cells,
                       YOKE_FN((coordinate i, coordinate j, auto mass, auto left, auto below, auto inverse) {
                         const float sum = mass(i, j) + left(i, j) + left(i, j + 1) + below(i, j) + below(i + 1, j);
                         inverse(i, j) = sum > 0 ? 1 / sum : 0;
                       }),
                       yoke::read(at.mass), yoke::read(at.left), yoke::read(at.below),
                       yoke::write(at.inverse_diagonal));
}

/// Only axes that couple about as strongly as the strongest are halved, since smoothing does little along the
/// others.
yoke::point<2> choose_group(double along_y, double along_x) {
  constexpr double weak = 0.5;
  const double strongest = std::max(along_y, along_x);
  if (strongest <= weak) return {1, 1};
  return {2 * along_y >= strongest ? 2 : 1, 2 * along_x >= strongest ? 2 : 1};
}

}  // namespace

void share_coarse(const level& fine, floats& target) {
  if (target.extents().ranks() == nullptr) yoke::mpi::share_rows(target, fine.groups);
}

std::vector<level> build_levels(const field& state, const problem& posed, coordinate rows_together) {
  std::vector<level> levels;
  yoke::point<2> live = state.cells.sizes();
  yoke::point<2> span{1, 1};
  for (bool last = false; !last;) {
    const auto coupling = [&](std::size_t axis) {
      return live[axis] == 1 ? 0 : posed.stiffness(1 - axis) / static_cast<double>(span[axis] * span[axis]);
    };
    const yoke::point<2> group = choose_group(coupling(0), coupling(1));
    const bool divided = span[0] * group[0] <= rows_together;
    const auto shaped = [&](const yoke::point<2>& sizes, coordinate divisor) {
      return divided ? state.cells.resized(sizes, divisor) : yoke::extents<2>(sizes);
    };
    for (const std::size_t axis : {0, 1}) live[axis] = (live[axis] + group[axis] - 1) / group[axis];
    const yoke::extents<2> cells = shaped({live[0] * group[0], live[1] * group[1]}, span[0]);
    for (const std::size_t axis : {0, 1}) span[axis] *= group[axis];
    const floats zeros(cells, 1);
    levels.push_back(
        {cells, group, shaped(live, span[0]), floats(cells), zeros, zeros, zeros, zeros, zeros, zeros});
    last = group[0] * group[1] == 1;
  }

  set_finest(state, levels[0]);
  for (std::size_t depth = 1; depth < levels.size(); ++depth) {
    const level& fine = levels[depth - 1];
    const auto [height, width] = fine.group;
    sum_groups(state.where, fine, fine.mass, height, width, 1, levels[depth].mass);
    sum_groups(state.where, fine, fine.left, height, 1, 1 / static_cast<float>(width), levels[depth].left);
    sum_groups(state.where, fine, fine.below, 1, width, 1 / static_cast<float>(height), levels[depth].below);
  }
  for (level& each : levels) invert_diagonal(state.where, each);
  return levels;
}

}  // namespace heat
