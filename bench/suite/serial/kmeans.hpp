#pragma once

#include <cfloat>

#include "problems.hpp"

namespace suite::kmeans {

void solve(const input& in, std::vector<float>& centres) {
  const std::size_t n = in.points;
  const float* features = in.features.data();
  centres = in.centres;
  for (int iteration = 0; iteration < in.iterations; ++iteration) {
    double sums[clusters * dimensions] = {};
    int counts[clusters] = {};
    for (std::size_t i = 0; i < n; ++i) {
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
      for (int d = 0; d < dimensions; ++d) sums[best * dimensions + d] += p[d];
      ++counts[best];
    }
    for (int j = 0; j < clusters * dimensions; ++j) {
      if (counts[j / dimensions] > 0) centres[j] = static_cast<float>(sums[j] / counts[j / dimensions]);
    }
  }
}

}  // namespace suite::kmeans
