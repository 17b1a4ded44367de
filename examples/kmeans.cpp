// k-means: finds the centres of clouds of points, starting from points that lie far apart.
//
//   kmeans [POINTS]
#include <cmath>
#include <cstdio>
#include <yoke/yoke.hpp>

#include "arguments.hpp"

namespace {

constexpr std::size_t clusters = 8;

struct point {
  float x, y, z;
};

YOKE_HOST_DEVICE float distance_squared(point a, point b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

/// The clouds are around the corners of a cube.
YOKE_HOST_DEVICE point corner(std::size_t k) {
  return {k % 2 == 0 ? -2.0F : 2.0F, k / 2 % 2 == 0 ? -2.0F : 2.0F, k / 4 == 0 ? -2.0F : 2.0F};
}

yoke::vector<point> make_clouds(std::size_t n) {
  yoke::vector<point> points(n, yoke::uninitialized);
  yoke::transform(yoke::views::iota(0, n), points, YOKE_FN((std::size_t i) {
                    yoke::random rng(7, i);
                    const point centre = corner(rng.below(clusters));
                    return point{centre.x + rng.uniform() - 0.5F, centre.y + rng.uniform() - 0.5F, centre.z + rng.uniform() - 0.5F};
                  }));
  return points;
}

/// Each is the point farthest from those before it.
yoke::vector<point> first_centres(const yoke::vector<point>& points) {
  yoke::vector<point> centres(clusters);
  yoke::vector<float> nearest(points.size(), INFINITY);
  for (std::size_t k = 0; k < clusters; ++k) {
    const point latest = points.subspan(yoke::max_element(nearest), 1).read()[0];
    centres.write()[k] = latest;
    yoke::transform(points, nearest, nearest, YOKE_FN((point p, float so_far) {
                      const float distance = distance_squared(p, latest);
                      return std::fmin(so_far, distance);
                    }));
  }
  return centres;
}

/// Gives each point to its nearest centre, and moves each centre to the mean of its points. Returns how many
/// points changed their centre.
unsigned step(const yoke::vector<point>& points, yoke::vector<point>& centres,
              yoke::vector<unsigned char>& owners) {
  yoke::vector<double> sums(4 * clusters);  // x, y, z and the count.
  yoke::vector<unsigned> changes(1);
  yoke::for_each_index(points.size(), YOKE_FN((std::size_t i, auto p, auto centre, auto owner, auto sum, auto changed) {
                         std::size_t best = 0;
                         float least = INFINITY;
                         for (std::size_t k = 0; k < clusters; ++k) {
                           const float distance = distance_squared(p[i], centre[k]);
                           best = distance < least ? k : best;
                           least = distance < least ? distance : least;
                         }
                         changed.add(0, owner[i] != best ? 1 : 0);
                         owner[i] = static_cast<unsigned char>(best);
                         sum.add(4 * best, p[i].x);
                         sum.add(4 * best + 1, p[i].y);
                         sum.add(4 * best + 2, p[i].z);
                         sum.add(4 * best + 3, 1);
                       }),
                       yoke::read(points).per_index(1), yoke::read(centres), yoke::update(owners).per_index(1),
                       yoke::sum_into(sums), yoke::sum_into(changes));
  yoke::for_each_index(clusters, YOKE_FN((std::size_t k, auto sum, auto centre) {
                         const double count = sum[4 * k + 3];
                         if (count == 0) return;
                         centre[k] = {static_cast<float>(sum[4 * k] / count), static_cast<float>(sum[4 * k + 1] / count),
                                      static_cast<float>(sum[4 * k + 2] / count)};
                       }),
                       yoke::read(sums).per_index(4), yoke::update(centres).per_index(1));
  return changes.read()[0];
}

bool cluster(std::size_t n) {
  const yoke::vector<point> points = make_clouds(n);
  yoke::vector<point> centres = first_centres(points);
  yoke::vector<unsigned char> owners(n);
  int steps = 1;
  while (step(points, centres, owners) != 0 && steps < 100) ++steps;

  std::printf("%zu points, %d steps\n", n, steps);
  unsigned corners_found = 0;
  for (const point centre : centres.read()) {
    std::printf("%8.3f %8.3f %8.3f\n", centre.x, centre.y, centre.z);
    for (std::size_t k = 0; k < clusters; ++k)
      corners_found |= distance_squared(centre, corner(k)) < 0.03F ? 1U << k : 0;
  }
  return corners_found == (1U << clusters) - 1;
}

}  // namespace

int main(int argc, char** argv) {
  return run_example(argc, argv, {"points", 1'000, 10'000'000, 1'000'000'000}, cluster);
}
