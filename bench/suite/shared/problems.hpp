// The six problems, and what a variant supplies.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace suite {

/// Explicit steps of a chip's temperature above ambient, which stays 0 on the grid's edge.
namespace stencil {
inline constexpr float spread = 0.2F;     ///< To each of the four neighbours.
inline constexpr float cooling = 0.001F;  ///< To the heat sink.
struct input {
  int side;
  int steps;
  std::vector<float> temperature;
  std::vector<float> power;
};
}  // namespace stencil

/// Lloyd's iterations, from the given centres.
namespace kmeans {
inline constexpr int dimensions = 8;
inline constexpr int clusters = 32;
struct input {
  int points;
  int iterations;
  std::vector<float> features;  ///< [dimension][point]
  std::vector<float> centres;   ///< [cluster][dimension]
};
}  // namespace kmeans

/// Each node's distance from node 0, or -1.
namespace bfs {
struct input {
  int nodes;
  std::vector<int> first_edge;  ///< One for each node, and the count of edges.
  std::vector<int> targets;
};
}  // namespace bfs

/// Symplectic Euler steps under softened gravity between all pairs.
namespace nbody {
inline constexpr float softening = 0.01F;  ///< Added to the squared distance.
inline constexpr float time_step = 0.05F;
struct alignas(16) body {
  float x, y, z, mass;
};
struct input {
  int steps;
  std::vector<body> bodies;  ///< At rest.
};
}  // namespace nbody

/// The least cost of a path down a grid to each cell of its last row, moving at most one column a row.
namespace path {
inline constexpr int blocked = 1 << 30;
struct input {
  int rows;
  int columns;
  std::vector<std::uint8_t> wall;
};
}  // namespace path

/// European calls, by Black and Scholes's formula.
namespace options {
inline constexpr float rate = 0.02F;
inline constexpr float volatility = 0.3F;
inline constexpr float root_half = 0.70710678F;
struct input {
  std::vector<float> spot;
  std::vector<float> strike;
  std::vector<float> years;
};
}  // namespace options

/// From host memory to host memory. The output comes with its size and no particular contents.
template <class Input, class T>
using solver = void (*)(const Input&, std::vector<T>&);

struct solvers {
  solver<stencil::input, float> solve_stencil;
  solver<kmeans::input, float> solve_kmeans;
  solver<bfs::input, int> solve_bfs;
  solver<nbody::input, nbody::body> solve_nbody;
  solver<path::input, int> solve_path;
  solver<options::input, float> solve_options;
};

// Each variant defines these three.

solvers variant();

/// Starts the variant's runtime.
void start();

/// The devices that the variant has used.
std::string where();

}  // namespace suite
