// The grids of a multigrid cycle, in single precision.
//
// A coarse cell joins two or four fine ones. Its faces conduct as the fine faces that they are made of, over
// twice the distance, so a jump in conductivity stays sharp on every level.
#pragma once

#include <vector>

#include "solve/field.hpp"

namespace heat {

/// `A z = mass z + the sum over faces of coupling x (z - the neighbour's z)`.
struct level {
  /// Padded with dead cells to whole groups.
  yoke::extents<2> cells;
  yoke::point<2> group{1, 1};  ///< The cells that one of the next level joins.
  yoke::extents<2> groups;
  floats mass, left, below, inverse_diagonal;
  floats r, z, spare;
};

/// From the field's own cells down to those where a step no longer couples neighbours much. Levels too coarse
/// for groups to stay within `rows_together` rows are held whole by every rank.
std::vector<level> build_levels(const field& state, const problem& posed, coordinate rows_together);

/// After a call over `fine.groups` has written `target`, of the next level.
void share_coarse(const level& fine, floats& target);

}  // namespace heat
