// Welds loose triangles into a mesh whose triangles share their vertices, and counts the holes in it.
//
//   weld [SIDE]
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <yoke/yoke.hpp>

#include "arguments.hpp"

namespace {

namespace views = yoke::views;

using position = yoke::tuple<float, float, float>;

/// Corner `k` of six for each of `side * side` squares on a torus.
position torus_corner(std::size_t k, std::size_t side) {
  const std::size_t right = 0b010110U >> k % 6 & 1U, up = 0b110100U >> k % 6 & 1U;
  const float step = 6.2831853F / static_cast<float>(side);
  const float around = step * static_cast<float>((k / 6 % side + right) % side);
  const float through = step * static_cast<float>((k / 6 / side + up) % side);
  const float radius = 3 + std::cos(through);
  return {radius * std::cos(around), radius * std::sin(around), std::sin(through)};
}

struct mesh {
  yoke::vector<position> vertices;
  yoke::vector<unsigned> corners;  ///< Three for each triangle, as indices of vertices.
};

mesh weld(const yoke::vector<position>& loose) {
  mesh welded{loose, yoke::vector<unsigned>(loose.size(), yoke::uninitialized)};
  yoke::sort(welded.vertices);
  welded.vertices.resize(yoke::unique(welded.vertices));
  yoke::lower_bound(welded.vertices, loose, welded.corners);
  return welded;
}

std::size_t count_edges(const mesh& surface) {
  const std::size_t triangles = surface.corners.size() / 3;
  yoke::vector<std::uint64_t> edges(3 * triangles, yoke::uninitialized);
  for (std::size_t k = 0; k < 3; ++k) {
    yoke::transform(surface.corners | views::drop(k) | views::stride(3),
                    surface.corners | views::drop((k + 1) % 3) | views::stride(3),
                    edges.subspan(k * triangles),
                    YOKE_FN((std::uint64_t a, std::uint64_t b) { return a < b ? a << 32U | b : b << 32U | a; }));
  }
  yoke::sort(edges);
  return yoke::unique_copy(edges, yoke::discard);
}

bool weld_torus(std::size_t side) {
  yoke::vector<position> loose(6 * side * side, yoke::uninitialized);
  // On one device, so that corners in one place have the same bits.
  yoke::transform(yoke::cpu, views::iota(0, loose.size()), loose,
                  [side](std::size_t k) { return torus_corner(k, side); });
  const mesh surface = weld(loose);
  const std::size_t vertices = surface.vertices.size(), edges = count_edges(surface),
                    faces = loose.size() / 3;
  const std::size_t holes = (2 + edges - vertices - faces) / 2;  // By Euler's formula.
  std::printf("vertices %zu, edges %zu, triangles %zu, holes %zu\n", vertices, edges, faces, holes);
  return vertices == side * side && holes == 1;
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, {"side", 3, 500, 10'000}, weld_torus); }
