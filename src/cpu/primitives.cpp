#include "yoke/cpu/primitives.hpp"

#include <sys/mman.h>

#include <bit>
#include <cstdlib>
#include <string>

#include "cpu/vector_kernels.hpp"
#include "yoke/cpu/team.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail {

using std::size_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

template <class T>
void sum_tiles(const T* in, size_t n, T* sums) {
  std::get<tile_summer<T>>(vector_kernels_in_use().sum_tiles)(in, n, sums);
}
template void sum_tiles(const float*, size_t, float*);
template void sum_tiles(const double*, size_t, double*);

template <class T>
T running_sum(const T* in, const uint8_t* heads, size_t n, T base, T* out) {
  return std::get<running_summer<T>>(vector_kernels_in_use().running_sum)(in, heads, n, base, out);
}
template float running_sum(const float*, const uint8_t*, size_t, float, float*);
template double running_sum(const double*, const uint8_t*, size_t, double, double*);
template uint32_t running_sum(const uint32_t*, const uint8_t*, size_t, uint32_t, uint32_t*);
template uint64_t running_sum(const uint64_t*, const uint8_t*, size_t, uint64_t, uint64_t*);

template <class T>
size_t sum_runs(const void* keys, const T* in, size_t n, void* out_keys, T* out) {
  return std::get<run_summer<T>>(vector_kernels_in_use().sum_runs)(keys, in, n, out_keys, out);
}
template size_t sum_runs(const void*, const float*, size_t, void*, float*);
template size_t sum_runs(const void*, const double*, size_t, void*, double*);
template size_t sum_runs(const void*, const uint32_t*, size_t, void*, uint32_t*);
template size_t sum_runs(const void*, const uint64_t*, size_t, void*, uint64_t*);

size_t compress(const void* in, const uint8_t* flags, size_t n, size_t element, void* out) {
  return vector_kernels_in_use().compress[std::countr_zero(element)](in, flags, n, out);
}

void stream_copy(void* to, const void* from, size_t bytes) {
  vector_kernels_in_use().stream_copy(to, from, bytes);
}

void* allocate_host(size_t bytes) {
  constexpr size_t line = 64;
  const bool huge = bytes >= least_on_huge_pages;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? huge_page : line, bytes) != 0) {
    throw failure("out of host memory for " + std::to_string(bytes) + " bytes");
  }
  // First touch is many times faster on huge pages. It is only advice, so a refusal is no fault.
  if (huge) madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  return memory;
}

}  // namespace yoke::detail
