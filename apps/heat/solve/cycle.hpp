// One multigrid V-cycle: a symmetric, positive definite stand-in for the inverse of a step's operator.
#pragma once

#include <span>

#include "solve/levels.hpp"
#include "solve/solver.hpp"

namespace heat {

/// Sets the first level's z from its r, and adds r.z to `product`.
void run_cycle(const yoke::policy& where, std::span<level> levels, const yoke::subvector<double>& product);

}  // namespace heat
