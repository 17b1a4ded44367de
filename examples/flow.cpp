// Compressible flow in two dimensions, by finite volumes: limited slopes, the HLL flux and Heun's method.
//
// The problem is Sod's shock tube, laid along the grid's diagonal so that both axes carry it. The result is
// compared with the exact solution at two resolutions. Runs alone or under mpirun.
#include <cmath>
#include <cstdio>
#include <vector>
#include <yoke/mpi.hpp>

#include "arguments.hpp"

using yoke::coordinate;
using field = yoke::grid<double, 2>;

constexpr double heat_ratio = 1.4;
constexpr double end_time = 0.2;
constexpr double fastest_signal = 2.3;  // A bound, so that no step has to wait for the speeds of the last.

/// Density, two velocities and pressure; or, as a flux, those of mass, two momenta and energy.
struct four {
  double a, b, c, d;
};

struct flow {
  field mass, momentum_x, momentum_y, energy;
};

/// Van Leer's limiter: half the slope of the middle cell, and none at a peak.
YOKE_HOST_DEVICE inline double half_slope(double before, double own, double after) {
  const double product = (own - before) * (after - own);
  return (product > 0 ? product : 0) / (product > 0 ? after - before : 1);
}

/// The gas in `own` at its face with `after`.
YOKE_HOST_DEVICE inline four at_face(four before, four own, four after) {
  return {own.a + half_slope(before.a, own.a, after.a), own.b + half_slope(before.b, own.b, after.b),
          own.c + half_slope(before.c, own.c, after.c), own.d + half_slope(before.d, own.d, after.d)};
}

/// From `l` to `r`, where `b` is the velocity in that direction.
YOKE_HOST_DEVICE inline four flux(four l, four r) {
  const double sound_l = yoke::sqrt(heat_ratio * l.d / l.a), sound_r = yoke::sqrt(heat_ratio * r.d / r.a);
  const double low = yoke::minimum{}(0.0, yoke::minimum{}(l.b - sound_l, r.b - sound_r));
  const double high = yoke::maximum{}(0.0, yoke::maximum{}(l.b + sound_l, r.b + sound_r));
  const double from_l = high / (high - low), from_r = 1 - from_l;
  const double carried_l = from_l * (l.b - low), carried_r = from_r * (r.b - high);
  const double energy_l = l.d / (heat_ratio - 1) + l.a * (l.b * l.b + l.c * l.c) / 2;
  const double energy_r = r.d / (heat_ratio - 1) + r.a * (r.b * r.b + r.c * r.c) / 2;
  return {carried_l * l.a + carried_r * r.a,
          carried_l * l.a * l.b + carried_r * r.a * r.b + from_l * l.d + from_r * r.d,
          carried_l * l.a * l.c + carried_r * r.a * r.c,
          carried_l * energy_l + carried_r * energy_r + from_l * l.d * l.b + from_r * r.d * r.b};
}

/// The gas around a cell, along one axis.
struct line {
  yoke::cells<const double, 2> mass, along, across, energy;
  coordinate i, j, di, dj;

  YOKE_HOST_DEVICE four operator[](coordinate k) const {
    const coordinate y = i + k * di, x = j + k * dj;
    const double volume = 1 / mass(y, x), u = along(y, x) * volume, v = across(y, x) * volume;
    return {mass(y, x), u, v, (heat_ratio - 1) * (energy(y, x) - mass(y, x) * (u * u + v * v) / 2)};
  }
};

YOKE_HOST_DEVICE inline four net_inflow(const line& gas) {
  const four g0 = gas[-2], g1 = gas[-1], g2 = gas[0], g3 = gas[1], g4 = gas[2];
  const four in = flux(at_face(g0, g1, g2), at_face(g3, g2, g1));
  const four out = flux(at_face(g1, g2, g3), at_face(g4, g3, g2));
  return {in.a - out.a, in.b - out.b, in.c - out.c, in.d - out.d};
}

/// `to = kept * to + (1 - kept) * (from, one Euler step on)`, where `rate` is the step over a cell's size.
void advance(const flow& from, flow& to, double kept, double rate) {
  yoke::for_each_index(
      from.mass.extents(),
      YOKE_FN((coordinate i, coordinate j, auto m, auto px, auto py, auto e, auto m2, auto px2, auto py2, auto e2) {
        const four x = net_inflow({m, px, py, e, i, j, 0, 1});
        const four y = net_inflow({m, py, px, e, i, j, 1, 0});
        m2(i, j) = kept * m2(i, j) + (1 - kept) * (m(i, j) + rate * (x.a + y.a));
        px2(i, j) = kept * px2(i, j) + (1 - kept) * (px(i, j) + rate * (x.b + y.c));
        py2(i, j) = kept * py2(i, j) + (1 - kept) * (py(i, j) + rate * (x.c + y.b));
        e2(i, j) = kept * e2(i, j) + (1 - kept) * (e(i, j) + rate * (x.d + y.d));
      }),
      yoke::read(from.mass), yoke::read(from.momentum_x), yoke::read(from.momentum_y), yoke::read(from.energy),
      yoke::update(to.mass), yoke::update(to.momentum_x), yoke::update(to.momentum_y), yoke::update(to.energy));
}

/// The exact density where distance over time is `speed`. The dense gas has density and pressure 1, and the
/// thin gas 0.125 and 0.1.
double exact_density(double speed) {
  constexpr double g = heat_ratio, mu = (g - 1) / (g + 1);
  const auto behind_fan = [](double p) {
    return 2 * std::sqrt(g) / (g - 1) * (1 - std::pow(p, (g - 1) / (2 * g)));
  };
  const auto behind_shock = [](double p) {
    return (p - 0.1) * std::sqrt((1 - mu) / (0.125 * (p + mu * 0.1)));
  };
  double pressure = 0.1;
  for (int bit = 1; bit < 53; ++bit) {
    const double higher = pressure + std::ldexp(1, -bit);
    if (behind_fan(higher) > behind_shock(higher)) pressure = higher;
  }
  const double contact = behind_fan(pressure);
  const double shocked = 0.125 * (pressure + mu * 0.1) / (0.1 + mu * pressure);
  if (speed > contact) return speed < contact * shocked / (shocked - 0.125) ? shocked : 0.125;
  const double fan = std::pow(std::fmax(1 - mu - mu * speed / std::sqrt(g), 0), 2 / (g - 1));
  return std::fmin(1, std::fmax(fan, std::pow(pressure, 1 / g)));
}

/// The mean error in density on n by n cells over [-1, 1]², along the part of the tube that the edges have
/// not reached.
double error_with(coordinate n) {
  const field blank(yoke::mpi::distribute(yoke::extents{n, n}), 2, yoke::reflecting);
  flow gas{blank, blank, blank, blank};
  yoke::for_each_index(blank.extents(), YOKE_FN((coordinate i, coordinate j, auto mass, auto energy) {
                         const double dense = i + j < n - 1 ? 1 : i + j == n - 1 ? 0.5 : 0;
                         mass(i, j) = 0.125 + 0.875 * dense;
                         energy(i, j) = (0.1 + 0.9 * dense) / (heat_ratio - 1);
                       }),
                       yoke::overwrite(gas.mass), yoke::overwrite(gas.energy));
  flow halfway = gas;

  const double size = 2 / static_cast<double>(n);
  const int steps = static_cast<int>(std::ceil(end_time * fastest_signal / (0.4 * size)));
  for (int step = 0; step < steps; ++step) {
    advance(gas, halfway, 0, end_time / steps / size);
    advance(halfway, gas, 0.5, end_time / steps / size);
  }

  const std::vector<double> density = yoke::mpi::gather(gas.mass);
  double error = 0;
  for (coordinate i = n / 3; i < n - n / 3 && !density.empty(); ++i) {
    const double distance = std::sqrt(2) * ((static_cast<double>(i) + 0.5) * size - 1);
    error += std::abs(density[i * n + i] - exact_density(distance / end_time));
  }
  const coordinate compared = n - n / 3 * 2;
  return yoke::mpi::broadcast(error / static_cast<double>(compared));
}

/// A shock caps the order at 1, and a second-order scheme smears a contact as the cell size to the 2/3.
bool shock_tube(std::size_t cells) {
  const auto n = static_cast<coordinate>(cells) / 4 * 4;
  const double coarse = error_with(n / 4), fine = error_with(n);
  const double order = std::log(coarse / fine) / std::log(4);
  if (yoke::mpi::rank() == 0)
    std::printf("Mean error in density: %.6f on %td cells a side, %.6f on %td; order %.2f\n", coarse, n / 4,
                fine, n, order);
  return order > 2.0 / 3 && fine < 3 / std::pow(static_cast<double>(n), 0.9);
}

int main(int argc, char** argv) {
  return yoke::mpi::run([&] {
    return run_example(argc, argv, {"cells on a side", 128, 512, 32768}, shock_tube, yoke::mpi::rank() == 0);
  });
}
