// The benchmark's tables.
#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <string>

#include "contender.hpp"

namespace yoke::detail::placement {

struct machines {
  const machine& tuned;
  const machine& untuned;
};

/// `fastest` beside the best forced policy, on the kernels named in `only`, or else on all.
void run_grid(data& on, const machines& known, std::span<const std::size_t> sizes,
              const std::set<std::string>& only);
/// What planning adds to a call.
void run_decisions(data& on, const machines& known);
/// `least_energy` beside the best forced policy.
void run_energy(data& on, const machines& known);
/// How soon calls leave the cores, or the GPU, when another job takes them.
void run_changes(data& on, const machines& known);
/// When a program starts CUDA, in its first run and its second.
void run_starts();

// Those two run this program again, in these roles.
void play_gpu_hog();
void play_program(double seconds);

}  // namespace yoke::detail::placement
