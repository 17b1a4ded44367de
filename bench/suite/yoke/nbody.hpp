#pragma once

#include <yoke/yoke.hpp>

#include "problems.hpp"

namespace suite::nbody {

void solve(const input& in, std::vector<body>& bodies) {
  const std::size_t n = in.bodies.size();
  // Vector instructions want an index's own values in rows, and a GPU wants the other bodies whole.
  yoke::vector<body> now(in.bodies);
  yoke::vector<float> places(3 * n), speeds(3 * n);
  const auto unpack =
      YOKE_FN((std::size_t i, auto b, auto p) { p[i] = b[i].x, p[n + i] = b[i].y, p[2 * n + i] = b[i].z; });
  const auto kick = YOKE_FN((std::size_t i, auto bodies, auto p, auto v) {
    const body me{p[i], p[n + i], p[2 * n + i], 0};
    float ax = 0, ay = 0, az = 0;
    std::size_t j = 0;  // g++ vectorises across indices only around a loop that is sure to run.
    YOKE_UNROLL(64) do {
      const float dx = bodies[j].x - me.x, dy = bodies[j].y - me.y, dz = bodies[j].z - me.z;
      const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening);
      const float pull = bodies[j].mass * inverse * inverse * inverse;
      ax += pull * dx, ay += pull * dy, az += pull * dz;
    } while (++j < n);
    v[i] += ax * time_step, v[n + i] += ay * time_step, v[2 * n + i] += az * time_step;
  });
  const auto drift = YOKE_FN((std::size_t i, auto b, auto v) { b[i].x += v[i] * time_step, b[i].y += v[n + i] * time_step, b[i].z += v[2 * n + i] * time_step;
  });
  for (int step = 0; step < in.steps; ++step) {
    yoke::for_each_index(n, unpack, read(now), overwrite(places));
    yoke::for_each_index(n, kick, read(now), read(places), update(speeds));
    yoke::for_each_index(n, drift, update(now), read(speeds));
  }
  yoke::copy(now, bodies);
}

}  // namespace suite::nbody
