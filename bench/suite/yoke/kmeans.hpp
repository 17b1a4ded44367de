#pragma once

#include <cfloat>
#include <yoke/yoke.hpp>

#include "problems.hpp"

namespace suite::kmeans {

void solve(const input& in, std::vector<float>& centres) {
  const std::size_t n = in.points;
  const yoke::borrowed all(in.features);
  centres = in.centres;
  const yoke::borrowed current(centres);
  yoke::vector<int> owners(n, yoke::uninitialized);
  const auto assign = YOKE_FN((std::size_t i, auto features, auto centres, auto owner) {
    float p[dimensions];
    for (int d = 0; d < dimensions; ++d) p[d] = features[d * n + i];
    float least = FLT_MAX;
    int best = 0;
    for (int k = 0; k < clusters; ++k) {
      float distance = 0;
      for (int d = 0; d < dimensions; ++d) {
        const float gap = p[d] - centres[k * dimensions + d];
        distance += gap * gap;
      }
      best = distance < least ? k : best;
      least = distance < least ? distance : least;
    }
    owner[i] = best;
  });
  const auto add_up = YOKE_FN((std::size_t i, auto features, auto owner, auto sums, auto counts) {
    const std::size_t best = owner[i];
    for (int d = 0; d < dimensions; ++d) sums.add(best * dimensions + d, features[d * n + i]);
    counts.add(best, 1);
  });
  const auto move = YOKE_FN((std::size_t j, auto sums, auto counts, auto centres) {
    if (counts[j / dimensions] > 0) centres[j] = static_cast<float>(sums[j] / counts[j / dimensions]);
  });
  for (int iteration = 0; iteration < in.iterations; ++iteration) {
    yoke::vector<float> sums(clusters * dimensions);
    yoke::vector<int> counts(clusters);
    yoke::for_each_index(n, assign, read(all), read(current), overwrite(owners).per_index(1));
    yoke::for_each_index(n, add_up, read(all), read(owners).per_index(1), sum_into(sums), sum_into(counts));
    yoke::for_each_index(current.size(), move, read(sums), read(counts), update(current));
  }
}

}  // namespace suite::kmeans
