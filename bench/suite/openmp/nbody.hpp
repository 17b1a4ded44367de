#pragma once

#include <cmath>

#include "problems.hpp"

namespace suite::nbody {

void solve(const input& in, std::vector<body>& bodies) {
  const std::size_t n = in.bodies.size();
  bodies = in.bodies;
  std::vector<body> v(n);
  std::vector<float> x(n), y(n), z(n), mass(n);
#pragma omp parallel
  for (int step = 0; step < in.steps; ++step) {
#pragma omp for schedule(static)
    for (std::size_t i = 0; i < n; ++i)
      x[i] = bodies[i].x, y[i] = bodies[i].y, z[i] = bodies[i].z, mass[i] = bodies[i].mass;
#pragma omp for schedule(dynamic, 64)
    for (std::size_t i = 0; i < n; ++i) {
      const body me = bodies[i];
      float ax = 0, ay = 0, az = 0;
      for (std::size_t j = 0; j < n; ++j) {
        const float dx = x[j] - me.x, dy = y[j] - me.y, dz = z[j] - me.z;
        const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening);
        const float pull = mass[j] * inverse * inverse * inverse;
        ax += pull * dx, ay += pull * dy, az += pull * dz;
      }
      v[i] = {v[i].x + ax * time_step, v[i].y + ay * time_step, v[i].z + az * time_step, 0};
      bodies[i] = {me.x + v[i].x * time_step, me.y + v[i].y * time_step, me.z + v[i].z * time_step, me.mass};
    }
  }
}

}  // namespace suite::nbody
