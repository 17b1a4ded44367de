#pragma once

#include <cmath>

#include "problems.hpp"

namespace suite::nbody {

void solve(const input& in, std::vector<body>& bodies) {
  const int n = static_cast<int>(in.bodies.size());
  bodies = in.bodies;
  std::vector<body> scratch(2 * n);
  body *now = bodies.data(), *v = scratch.data(), *next = v + n;
#pragma acc data copy(now[ : n]) copyin(v[ : n]) create(next[ : n])
  for (int step = 0; step < in.steps; ++step) {
#pragma acc parallel loop gang vector vector_length(128)
    for (int i = 0; i < n; ++i) {
      const body me = now[i];
      float ax = 0, ay = 0, az = 0;
#pragma acc loop seq
      for (int j = 0; j < n; ++j) {
        const float dx = now[j].x - me.x, dy = now[j].y - me.y, dz = now[j].z - me.z;
        const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + softening);
        const float pull = now[j].mass * inverse * inverse * inverse;
        ax += pull * dx, ay += pull * dy, az += pull * dz;
      }
      v[i] = {v[i].x + ax * time_step, v[i].y + ay * time_step, v[i].z + az * time_step, 0};
      next[i] = {me.x + v[i].x * time_step, me.y + v[i].y * time_step, me.z + v[i].z * time_step, me.mass};
    }
#pragma acc parallel loop gang vector
    for (int i = 0; i < n; ++i) now[i] = next[i];
  }
}

}  // namespace suite::nbody
