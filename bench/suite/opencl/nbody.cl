#define TILE 128

__kernel void advance_bodies(int n, __global const float4* restrict now, __global float4* restrict v,
                             __global float4* restrict next) {
  __local float4 tile[TILE];
  const int i = get_global_id(0), own = get_local_id(0);
  const float4 me = now[min(i, n - 1)];
  float3 a = 0;
  for (int first = 0; first < n; first += TILE) {
    tile[own] = first + own < n ? now[first + own] : (float4)0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 32
    for (int j = 0; j < TILE; ++j) {
      const float3 d = tile[j].xyz - me.xyz;
      const float inverse = native_rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + SOFTENING);
      a += tile[j].w * inverse * inverse * inverse * d;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i >= n) return;
  v[i] += (float4)(a * TIME_STEP, 0);
  next[i] = me + v[i] * TIME_STEP;
}
