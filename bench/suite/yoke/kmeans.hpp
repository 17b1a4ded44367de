#pragma once

#include <cfloat>
#include <yoke/yoke.hpp>

#include "problems.hpp"

namespace suite::kmeans {

inline void solve(const input& in, std::vector<float>& out) {
  const std::size_t n = in.points;
  const yoke::borrowed all(in.features);
  yoke::vector<float> current(in.centres);
  yoke::vector<int> owners(n, yoke::uninitialized);
  for (int iteration = 0; iteration < in.iterations; ++iteration) {
    yoke::for_each_index(n, YOKE_FN((std::size_t i, auto features, auto centres, auto owner) {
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
    }), yoke::read(all), yoke::read(current), yoke::overwrite(owners).per_index(1));
    yoke::vector<float> totals(clusters * (dimensions + 1));
    yoke::for_each_index(n, YOKE_FN((std::size_t i, auto features, auto owner, auto sums) {
      for (int d = 0; d <= dimensions; ++d) sums.add(d * clusters + owner[i], d < dimensions ? features[d * n + i] : 1);
    }), yoke::read(all), yoke::read(owners).per_index(1), yoke::sum_into(totals));
    yoke::for_each_index(current.size(), YOKE_FN((std::size_t j, auto sums, auto centres) {
      const float count = sums[dimensions * clusters + j / dimensions];
      if (count > 0) centres[j] = sums[j % dimensions * clusters + j / dimensions] / count;
    }), yoke::read(totals), yoke::update(current).per_index(1));
  }
  yoke::copy(current, out);
}

}  // namespace suite::kmeans
