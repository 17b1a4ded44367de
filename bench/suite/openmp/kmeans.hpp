#pragma once

#include <algorithm>
#include <cfloat>

#include "problems.hpp"

namespace suite::kmeans {

void solve(const input& in, std::vector<float>& centres) {
  constexpr std::size_t block = 256;
  const std::size_t n = in.points;
  const float* features = in.features.data();
  centres = in.centres;
  const float* current = centres.data();
  for (int iteration = 0; iteration < in.iterations; ++iteration) {
    double sums[clusters * dimensions] = {};
    int counts[clusters] = {};
#pragma omp parallel for schedule(static) reduction(+ : sums, counts)
    for (std::size_t first = 0; first < n; first += block) {
      const std::size_t last = std::min(first + block, n);
      int owner[block];
#pragma omp simd
      for (std::size_t i = first; i < last; ++i) {
        float least = FLT_MAX;
        int best = 0;
        for (int k = 0; k < clusters; ++k) {
          float distance = 0;
          for (int d = 0; d < dimensions; ++d) {
            const float gap = features[d * n + i] - current[k * dimensions + d];
            distance += gap * gap;
          }
          best = distance < least ? k : best;
          least = distance < least ? distance : least;
        }
        owner[i - first] = best;
      }
      for (std::size_t i = first; i < last; ++i) {
        const std::size_t best = owner[i - first];
        for (int d = 0; d < dimensions; ++d) sums[best * dimensions + d] += features[d * n + i];
        ++counts[best];
      }
    }
    for (int j = 0; j < clusters * dimensions; ++j) {
      if (counts[j / dimensions] > 0) centres[j] = static_cast<float>(sums[j] / counts[j / dimensions]);
    }
  }
}

}  // namespace suite::kmeans
