__kernel void expand(int n, int depth, __global const int* restrict first_edge,
                     __global const int* restrict targets, __global int* level, __global int* deepest) {
  const int v = get_global_id(0);
  if (v >= n || level[v] != depth) return;
  bool grew = false;
  for (int e = first_edge[v]; e < first_edge[v + 1]; ++e) {
    if (level[targets[e]] >= 0) continue;
    level[targets[e]] = depth + 1;
    grew = true;
  }
  if (grew) *deepest = depth + 1;
}
