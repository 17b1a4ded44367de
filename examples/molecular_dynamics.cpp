// Molecular dynamics: a Lennard-Jones crystal melts in a periodic box. Each step sorts the atoms into cells
// as wide as the cut-off, so that an atom's neighbours are in the 27 cells around it.
//
//   molecular_dynamics [ATOMS ALONG A SIDE]
#include <cmath>
#include <cstdio>
#include <utility>
#include <yoke/yoke.hpp>

#include "arguments.hpp"

namespace {

constexpr float spacing = 1.1F;
constexpr float cutoff = 2.5F;
constexpr float time_step = 0.004F;

struct vec3 {
  float x, y, z;
};
YOKE_HOST_DEVICE vec3 operator+(vec3 a, vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
YOKE_HOST_DEVICE vec3 operator*(float k, vec3 a) { return {k * a.x, k * a.y, k * a.z}; }
YOKE_HOST_DEVICE float norm_squared(vec3 a) { return a.x * a.x + a.y * a.y + a.z * a.z; }

struct box {
  float side;
  int cells;  ///< Along a side.

  [[nodiscard]] YOKE_HOST_DEVICE float wrap(float x) const {
    return x < 0 ? x + side : x >= side ? x - side : x;
  }
  [[nodiscard]] YOKE_HOST_DEVICE float nearest(float d) const {
    return d > side / 2 ? d - side : d < -side / 2 ? d + side : d;
  }
  [[nodiscard]] YOKE_HOST_DEVICE int layer(float x) const {
    const int k = static_cast<int>(x / side * static_cast<float>(cells));
    return k < cells ? k : cells - 1;
  }
  /// The cell that is `dx`, `dy` and `dz` cells from the one with `p` in it.
  [[nodiscard]] YOKE_HOST_DEVICE int cell(vec3 p, int dx = 0, int dy = 0, int dz = 0) const {
    return ((layer(p.z) + dz + cells) % cells * cells + (layer(p.y) + dy + cells) % cells) * cells +
           (layer(p.x) + dx + cells) % cells;
  }
};

struct atoms {
  box space;
  yoke::vector<vec3> position, velocity, force;
  yoke::vector<int> cell;
  yoke::vector<int> cell_start;
};

atoms crystal(std::size_t row) {
  const std::size_t n = row * row * row;
  const float side = spacing * static_cast<float>(row);
  const int cells = static_cast<int>(side / cutoff);
  atoms all{{side, cells},         yoke::vector<vec3>(n), yoke::vector<vec3>(n),
            yoke::vector<vec3>(n), yoke::vector<int>(n),  yoke::vector<int>(cells * cells * cells + 1)};
  yoke::transform(yoke::views::iota(0, n), yoke::views::zip(all.position, all.velocity), YOKE_FN((std::size_t i) {
                    yoke::random rng(11, i);
                    const std::size_t y = i / row % row;
                    const std::size_t z = i / row / row;
                    const vec3 site{static_cast<float>(i % row), static_cast<float>(y), static_cast<float>(z)};
                    const vec3 kick{rng.uniform() - 0.5F, rng.uniform() - 0.5F, rng.uniform() - 0.5F};
                    const vec3 nudge{rng.uniform(), rng.uniform(), rng.uniform()};
                    return yoke::tuple{spacing * site + 0.05F * nudge, 4 * kick};
                  }));
  return all;
}

/// Sets the forces, and adds the potential energy to `energy[0]`.
void find_forces(atoms& all, yoke::vector<double>& energy) {
  const box space = all.space;
  yoke::transform(all.position, all.cell, YOKE_FN((vec3 p) { return space.cell(p); }));
  yoke::sort_by_key(all.cell, yoke::views::zip(all.position, all.velocity));
  yoke::lower_bound(all.cell, yoke::views::iota(0, static_cast<int>(all.cell_start.size())), all.cell_start);

  yoke::for_each_index(all.position.size(), YOKE_FN((std::size_t i, auto position, auto start, auto force, auto total) {
                         constexpr float at_cutoff = 1 / (cutoff * cutoff * cutoff * cutoff * cutoff * cutoff);
                         const vec3 p = position[i];
                         vec3 sum{};
                         float potential = 0;
                         for (int around = 0; around < 27; ++around) {
                           const int c = space.cell(p, around % 3 - 1, around / 3 % 3 - 1, around / 9 - 1);
                           for (int j = start[c]; j < start[c + 1]; ++j) {
                             const vec3 q = position[j];
                             const vec3 d{space.nearest(p.x - q.x), space.nearest(p.y - q.y), space.nearest(p.z - q.z)};
                             const float r2 = norm_squared(d);
                             if (r2 >= cutoff * cutoff || r2 == 0) continue;
                             const float s6 = 1 / (r2 * r2 * r2);
                             sum = sum + 24 * s6 * (2 * s6 - 1) / r2 * d;
                             potential += 2 * (s6 * (s6 - 1) - at_cutoff * (at_cutoff - 1));  // Half of the pair's.
                           }
                         }
                         force[i] = sum;
                         total.add(0, potential);
                       }),
                       yoke::read(all.position), yoke::read(all.cell_start), yoke::overwrite(all.force).per_index(1),
                       yoke::sum_into(energy));
}

/// One step of velocity Verlet, of length `dt`. Returns the energy in a vector, so that reading it is the
/// only wait.
yoke::vector<double> advance(atoms& all, float dt) {
  const box space = all.space;
  yoke::for_each(yoke::views::zip(all.position, all.velocity, std::as_const(all.force)), YOKE_FN((vec3 & p, vec3 & v, vec3 f) {
                   v = v + dt / 2 * f;
                   const vec3 moved = p + dt * v;
                   p = {space.wrap(moved.x), space.wrap(moved.y), space.wrap(moved.z)};
                 }));
  yoke::vector<double> energy(1);
  find_forces(all, energy);
  yoke::for_each_index(all.velocity.size(), YOKE_FN((std::size_t i, auto force, auto velocity, auto total) {
                         velocity[i] = velocity[i] + dt / 2 * force[i];
                         total.add(0, norm_squared(velocity[i]) / 2);
                       }),
                       yoke::read(all.force).per_index(1), yoke::update(all.velocity).per_index(1), yoke::sum_into(energy));
  return energy;
}

bool melt(std::size_t row) {
  atoms all = crystal(row);
  const auto n = static_cast<double>(all.position.size());
  const double first = advance(all, 0).read()[0] / n;
  std::printf("%.0f atoms\nstep   0: energy %.5f an atom\n", n, first);
  double last = first;
  for (int step = 1; step <= 200; ++step) {
    const yoke::vector<double> energy = advance(all, time_step);
    if (step % 50 != 0) continue;
    last = energy.read()[0] / n;
    std::printf("step %3d: energy %.5f an atom\n", step, last);
  }
  return std::abs(last - first) < 2e-3 * std::abs(first);
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, {"atoms along a side", 8, 32, 500}, melt); }
