#pragma once

#include <yoke/yoke.hpp>

#include "problems.hpp"

namespace suite::nbody {

void solve(const input& in, std::vector<body>& bodies) {
  const std::size_t n = in.bodies.size();
  yoke::vector<body> now(in.bodies), v(n), next(n);
  const auto advance = YOKE_FN((std::size_t i, auto own, auto bodies, auto v, auto next) {
    const body me = own[i];
    float ax = 0, ay = 0, az = 0;
    std::size_t j = 0;  // g++ vectorises across indices only around a loop that is sure to run.
    YOKE_UNROLL(64) do {
      const float dx = bodies[j].x - me.x, dy = bodies[j].y - me.y, dz = bodies[j].z - me.z;
      const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening);
      const float pull = bodies[j].mass * inverse * inverse * inverse;
      ax += pull * dx, ay += pull * dy, az += pull * dz;
    } while (++j < n);
    v[i] = {v[i].x + ax * time_step, v[i].y + ay * time_step, v[i].z + az * time_step, 0};
    next[i] = {me.x + v[i].x * time_step, me.y + v[i].y * time_step, me.z + v[i].z * time_step, me.mass};
  });
  for (int step = 0; step < in.steps; ++step) {
    yoke::for_each_index(n, advance, read(now).unpacked(), read(now), update(v).unpacked(),
                         overwrite(next).unpacked());
    now.swap(next);
  }
  yoke::copy(now, bodies);
}

}  // namespace suite::nbody
