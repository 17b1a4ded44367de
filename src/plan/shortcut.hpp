// Short calls whose best route is known skip the planner, all but a few.
#pragma once

#include "plan/planner.hpp"

namespace yoke::detail {

/// Lets calls like the one that has just taken `seconds` on the CPU skip the planner, if they are short and
/// `made` is known to be best; or else stops that.
void allow_shortcut(site& where, const demand& asked, const choice& made, std::span<const offer> offers,
                    double seconds);
void disallow_shortcut(site& where, std::size_t size);

/// The same for a call that has just run on a GPU, under policy `under`.
void allow_gpu_shortcut(site& where, const demand& asked, const choice& made, std::span<const offer> offers,
                        policy::kind under, double seconds);
/// The GPU that a call may take unplanned if all its data is there, or `lane::host`.
int take_gpu_shortcut(site& where, std::size_t size, policy::kind under, double waited);

}  // namespace yoke::detail
