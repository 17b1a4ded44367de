// Stands for a library with CUDA's static runtime inside, which `yoke run` cannot see beforehand.
#include <cuda_runtime_api.h>

#include <cstdio>

int main() {
  int failures = 0;
  for (int attempt = 0; attempt < 3; ++attempt) {
    void* data = nullptr;
    failures += cudaMalloc(&data, 16) != cudaSuccess ? 1 : 0;
  }
  std::printf("%d calls failed\n", failures);
}
