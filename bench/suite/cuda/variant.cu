#include "bfs.cuh"
#include "kmeans.cuh"
#include "nbody.cuh"
#include "options.cuh"
#include "path.cuh"
#include "stencil.cuh"

namespace suite {

void start() {
  // Freed memory stays in the pool, so that allocating it again is quick.
  cudaMemPool_t pool = nullptr;
  std::uint64_t keep = UINT64_MAX;
  check(cudaDeviceGetDefaultMemPool(&pool, 0));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
}

std::string where() {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  return device.name;
}

solvers variant() {
  return {stencil::solve, kmeans::solve, bfs::solve, nbody::solve, path::solve, options::solve};
}

}  // namespace suite
