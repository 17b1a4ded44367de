#pragma once

#include <cmath>

#include "problems.hpp"

namespace suite::nbody {

void solve(const input& in, std::vector<body>& bodies) {
  const std::size_t n = in.bodies.size();
  bodies = in.bodies;
  std::vector<body> v(n), next(n);
  for (int step = 0; step < in.steps; ++step) {
    for (std::size_t i = 0; i < n; ++i) {
      const body me = bodies[i];
      float ax = 0, ay = 0, az = 0;
      for (std::size_t j = 0; j < n; ++j) {
        const float dx = bodies[j].x - me.x, dy = bodies[j].y - me.y, dz = bodies[j].z - me.z;
        const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening);
        const float pull = bodies[j].mass * inverse * inverse * inverse;
        ax += pull * dx, ay += pull * dy, az += pull * dz;
      }
      v[i] = {v[i].x + ax * time_step, v[i].y + ay * time_step, v[i].z + az * time_step, 0};
      next[i] = {me.x + v[i].x * time_step, me.y + v[i].y * time_step, me.z + v[i].z * time_step, me.mass};
    }
    bodies.swap(next);
  }
}

}  // namespace suite::nbody
