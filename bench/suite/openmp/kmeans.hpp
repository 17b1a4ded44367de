#pragma once

#include <algorithm>
#include <cfloat>

#include "problems.hpp"

namespace suite::kmeans {

inline void solve(const input& in, std::vector<float>& centres) {
  constexpr std::size_t block = 64;
  const std::size_t n = in.points;
  const float* features = in.features.data();
  centres = in.centres;
  for (int iteration = 0; iteration < in.iterations; ++iteration) {
    double sums[clusters * dimensions] = {};
    int counts[clusters] = {};
#pragma omp parallel for schedule(static) reduction(+ : sums, counts)
    for (std::size_t first = 0; first < n; first += block) {
      const std::size_t count = std::min(block, n - first);
      float least[block];
      int best[block] = {};
      std::fill_n(least, block, FLT_MAX);
      for (int k = 0; k < clusters; ++k) {
#pragma omp simd
        for (std::size_t i = 0; i < count; ++i) {
          float distance = 0;
          for (int d = 0; d < dimensions; ++d) {
            const float gap = features[d * n + first + i] - centres[k * dimensions + d];
            distance += gap * gap;
          }
          best[i] = distance < least[i] ? k : best[i];
          least[i] = distance < least[i] ? distance : least[i];
        }
      }
      for (std::size_t i = 0; i < count; ++i) {
        for (int d = 0; d < dimensions; ++d) sums[best[i] * dimensions + d] += features[d * n + first + i];
        ++counts[best[i]];
      }
    }
    for (int j = 0; j < clusters * dimensions; ++j) {
      if (counts[j / dimensions] > 0) centres[j] = static_cast<float>(sums[j] / counts[j / dimensions]);
    }
  }
}

}  // namespace suite::kmeans
