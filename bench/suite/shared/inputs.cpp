#include "inputs.hpp"

namespace suite {
namespace {

float uniform(std::uint64_t stream, std::size_t index, float low, float high) {
  return low +
         (high - low) * static_cast<float>(static_cast<int>(random_bits(stream, index) >> 40)) * 0x1p-24F;
}

int below(std::uint64_t stream, std::size_t index, int count) {
  return static_cast<int>((random_bits(stream, index) >> 32) * static_cast<std::uint64_t>(count) >> 32);
}

template <class F>
auto tabulate(std::size_t n, const F& f) {
  std::vector<decltype(f(n))> values(n);
#pragma omp parallel for if (n > 1'000'000)
  for (std::size_t i = 0; i < n; ++i) values[i] = f(i);
  return values;
}

std::vector<float> uniforms(std::uint64_t stream, std::size_t n, float low, float high) {
  return tabulate(n, [=](std::size_t i) { return uniform(stream, i, low, high); });
}

}  // namespace

stencil::input stencil_input(bool full) {
  const int side = full ? 2000 : 131;
  stencil::input in{side, full ? 400 : 21, uniforms(1, side * side, 10, 50),
                    uniforms(2, side * side, 0, 0.1F)};
  for (int i = 0; i < side; ++i) {
    for (const int edge : {i, (side - 1) * side + i, i * side, i * side + side - 1}) in.temperature[edge] = 0;
  }
  return in;
}

kmeans::input kmeans_input(bool full) {
  using kmeans::clusters;
  using kmeans::dimensions;
  const int points = full ? 1'000'000 : 20'011;
  const std::vector<float> clouds = uniforms(3, clusters * dimensions, 1, 5);
  const auto feature = [&](std::size_t j) {
    return clouds[below(4, j % points, clusters) * dimensions + j / points] + uniform(5, j, -1, 1);
  };
  const auto guess = [&](std::size_t j) { return clouds[j] + uniform(6, j, -0.7F, 0.7F); };
  return {points, full ? 20 : 4, tabulate(points * dimensions, feature), tabulate(clouds.size(), guess)};
}

bfs::input bfs_input(bool full) {
  const int nodes = full ? 4'000'000 : 10'007;
  std::vector<int> first_edge(nodes + 1);
  for (int v = 0; v < nodes; ++v) first_edge[v + 1] = first_edge[v] + 2 + below(7, v, 9);
  return {nodes, first_edge, tabulate(first_edge.back(), [=](std::size_t e) { return below(8, e, nodes); })};
}

nbody::input nbody_input(bool full) {
  const int count = full ? 50'000 : 1'031;
  return {2, tabulate(count, [=](std::size_t i) {
            return nbody::body{uniform(9, i, -1, 1), uniform(10, i, -1, 1), uniform(11, i, -1, 1),
                               uniform(12, i, 5, 15) / static_cast<float>(count)};
          })};
}

path::input path_input(bool full) {
  const int rows = full ? 200 : 33;
  const int columns = full ? 1'000'000 : 5'003;
  return {rows, columns, tabulate(rows * columns, [](std::size_t j) {
            return static_cast<std::uint8_t>(below(13, j, 10));
          })};
}

options::input options_input(bool full) {
  const int count = full ? 20'000'000 : 10'007;
  return {uniforms(14, count, 5, 30), uniforms(15, count, 5, 40), uniforms(16, count, 0.25F, 10)};
}

}  // namespace suite
