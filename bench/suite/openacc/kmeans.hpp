#pragma once

#include <cfloat>

#include "problems.hpp"

namespace suite::kmeans {

void solve(const input& in, std::vector<float>& centres) {
  // GCC has no reductions of arrays, so the atomic updates are spread over copies.
  constexpr int copies = 128, values = clusters * dimensions, tallies = values + clusters;
  const int n = in.points;
  const float* features = in.features.data();
  centres = in.centres;
  float* c = centres.data();
  std::vector<float> scratch(copies * tallies);
  float* sums = scratch.data();
#pragma acc data copyin(features[ : n * dimensions]) copy(c[ : values]) create(sums[ : copies * tallies])
  for (int iteration = 0; iteration < in.iterations; ++iteration) {
#pragma acc parallel loop gang vector
    for (int j = 0; j < copies * tallies; ++j) sums[j] = 0;
#pragma acc parallel loop gang vector vector_length(128)
    for (int i = 0; i < n; ++i) {
      float p[dimensions];
      for (int d = 0; d < dimensions; ++d) p[d] = features[d * n + i];
      float least = FLT_MAX;
      int best = 0;
      for (int k = 0; k < clusters; ++k) {
        float distance = 0;
        for (int d = 0; d < dimensions; ++d) {
          const float gap = p[d] - c[k * dimensions + d];
          distance += gap * gap;
        }
        best = distance < least ? k : best;
        least = distance < least ? distance : least;
      }
      float* own = sums + i % copies * tallies;
      for (int d = 0; d < dimensions; ++d) {
#pragma acc atomic update
        own[best * dimensions + d] += p[d];
      }
#pragma acc atomic update
      own[values + best] += 1;
    }
#pragma acc parallel loop gang vector
    for (int j = 0; j < values; ++j) {
      double sum = 0, count = 0;
      for (int k = 0; k < copies * tallies; k += tallies)
        sum += sums[k + j], count += sums[k + values + j / dimensions];
      if (count > 0) c[j] = static_cast<float>(sum / count);
    }
  }
}

}  // namespace suite::kmeans
