__kernel void value(int n, __global const float* spot, __global const float* strike,
                    __global const float* years, __global float* price) {
  const int i = get_global_id(0);
  if (i >= n) return;
  const float spread = VOLATILITY * sqrt(years[i]);
  const float d1 = (log(spot[i] / strike[i]) + RATE * years[i]) / spread + spread / 2;
  const float owed = strike[i] * exp(-RATE * years[i]);
  price[i] = (spot[i] * erfc(-d1 * M_SQRT1_2_F) - owed * erfc((spread - d1) * M_SQRT1_2_F)) / 2;
}
