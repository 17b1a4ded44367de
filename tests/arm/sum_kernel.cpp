// Prints sums from the library's vector kernel alone, which must have the same bits on every processor.
#include <cstdio>
#include <cstring>
#include <vector>
#include <yoke/detail/fold.hpp>

#include "cpu/vector_kernels.hpp"
#include "reals.hpp"

namespace {

using namespace yoke::detail;  // NOLINT(google-build-using-namespace)

template <class T>
void print_sums(std::size_t n) {
  std::vector<T> sums(n / sum_tile + 1);
  std::get<tile_summer<T>>(vector_kernels_in_use().sum_tiles)(reals<T>(n).data(), n, sums.data());
  for (const T sum : sums) std::printf("%zu, %zu-byte: %a\n", n, sizeof(T), static_cast<double>(sum));
}

}  // namespace

int main() {
#ifdef __aarch64__
  if (std::strncmp(vector_kernels_in_use().name, "NEON", 4) != 0) std::puts("The kernels are not NEON's");
#endif
  for (const std::size_t n : {1, 3, 17, 255, 256, 257, 4095, 4097, 70'001}) {
    print_sums<float>(n);
    print_sums<double>(n);
  }
}
