// Applies patches to managed memory. Kernels that are running may be writing the other bytes.
#include "../api/patch.hpp"

extern "C" __global__ void yoke_apply_patches(const yoke::remote::patch* patches) {
  apply_byte(patches[blockIdx.x], threadIdx.x);
}
