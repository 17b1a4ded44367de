__kernel void descend(int n, int row, __global const uchar* restrict wall, __global const int* restrict last,
                      __global int* restrict next) {
  const int x = get_global_id(0);
  if (x < n) next[x] = wall[row * n + x] + min(min(last[max(x - 1, 0)], last[x]), last[min(x + 1, n - 1)]);
}
