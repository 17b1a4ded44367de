__kernel void advance_heat(int side, __global const float* restrict t, __global const float* restrict power,
                           __global float* restrict next) {
  const int x = get_global_id(0);
  if (x == 0 || x >= side - 1) return;
  const int i = (get_global_id(1) + 1) * side + x;
  const float flow = t[i - side] + t[i - 1] + t[i + 1] + t[i + side] - 4 * t[i];
  next[i] = t[i] + SPREAD * flow - COOLING * t[i] + power[i];
}
