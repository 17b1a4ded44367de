#define VALUES (CLUSTERS * DIMENSIONS)

// OpenCL 1.2 has no atomic addition of floats.
void add_to(volatile __local float* sum, float x) {
  int seen = as_int(*sum), expected;
  do {
    expected = seen;
    seen = atomic_cmpxchg((volatile __local int*)sum, expected, as_int(as_float(expected) + x));
  } while (seen != expected);
}

__kernel void assign_points(int n, __global const float* restrict features, __constant float* centres,
                            __global float* restrict all_sums) {
  __local float sums[VALUES];
  __local int counts[CLUSTERS];
  const int own = get_local_id(0);
  sums[own] = 0;
  if (own < CLUSTERS) counts[own] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
    float p[DIMENSIONS];
    for (int d = 0; d < DIMENSIONS; ++d) p[d] = features[d * n + i];
    float least = FLT_MAX;
    int best = 0;
    for (int k = 0; k < CLUSTERS; ++k) {
      float distance = 0;
      for (int d = 0; d < DIMENSIONS; ++d) {
        const float gap = p[d] - centres[k * DIMENSIONS + d];
        distance += gap * gap;
      }
      best = distance < least ? k : best;
      least = distance < least ? distance : least;
    }
    for (int d = 0; d < DIMENSIONS; ++d) add_to(&sums[d * CLUSTERS + best], p[d]);
    atomic_inc(&counts[best]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  all_sums += get_group_id(0) * (VALUES + CLUSTERS);
  all_sums[own] = sums[own];
  if (own < CLUSTERS) all_sums[VALUES + own] = counts[own];
}

__kernel void move_centres(int groups, __global const float* restrict sums,
                           __global float* restrict centres) {
  const int j = get_global_id(0), k = j % CLUSTERS;
  float sum = 0, count = 0;
  for (int at = 0; at < groups * (VALUES + CLUSTERS); at += VALUES + CLUSTERS) {
    sum += sums[at + j];
    count += sums[at + VALUES + k];
  }
  if (count > 0) centres[k * DIMENSIONS + j / CLUSTERS] = sum / count;
}
