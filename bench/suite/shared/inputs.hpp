// The problems' inputs, the same on every machine.
#pragma once

#include "problems.hpp"

namespace suite {

/// Each is small, and of no round size, unless `full`.
stencil::input stencil_input(bool full);
kmeans::input kmeans_input(bool full);
bfs::input bfs_input(bool full);
nbody::input nbody_input(bool full);
path::input path_input(bool full);
options::input options_input(bool full);

/// The `index`th of a stream of random numbers (SplitMix64).
constexpr std::uint64_t random_bits(std::uint64_t stream, std::uint64_t index) {
  std::uint64_t x = ((stream << 40) + index + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

}  // namespace suite
