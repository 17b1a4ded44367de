// When to start CUDA: never in a short program, and in the background in a long one.
#pragma once

#include "plan/machine.hpp"

namespace yoke::detail {

/// What a call would pay to open a GPU, or to wait for the rest of that.
double start_cost(const machine& known);

/// Counts time that a GPU which is not open would have saved. Once that is worth a start, opens this
/// process's GPUs on another thread.
void note_start_regret(const machine& known, int place, double seconds);

/// Waits for that thread.
void finish_starting();

}  // namespace yoke::detail
