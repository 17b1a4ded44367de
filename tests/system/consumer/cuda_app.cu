// Prints which file this program's own CUDA calls go to, which must be the shared runtime.
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <iostream>
#include <vector>
#include <yoke/yoke.hpp>

int main() {
  std::vector<int> numbers{3, 1, 2};
  yoke::transform(numbers, numbers, YOKE_FN((int x) { return x * x; }));
  Dl_info runtime{};
  if (dladdr(reinterpret_cast<void*>(&cudaGetDeviceCount), &runtime) == 0) return 1;
  std::cout << numbers[0] << ' ' << runtime.dli_fname << '\n';
}
