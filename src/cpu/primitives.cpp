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

void sum_tiles(const float* in, size_t n, float* sums) {
  std::get<0>(vector_kernels_in_use().sum_tiles)(in, n, sums);
}
void sum_tiles(const double* in, size_t n, double* sums) {
  std::get<1>(vector_kernels_in_use().sum_tiles)(in, n, sums);
}

float running_sum(const float* in, const uint8_t* heads, size_t n, float base, float* out) {
  return std::get<0>(vector_kernels_in_use().running_sum)(in, heads, n, base, out);
}
double running_sum(const double* in, const uint8_t* heads, size_t n, double base, double* out) {
  return std::get<1>(vector_kernels_in_use().running_sum)(in, heads, n, base, out);
}
uint32_t running_sum(const uint32_t* in, const uint8_t* heads, size_t n, uint32_t base, uint32_t* out) {
  return std::get<2>(vector_kernels_in_use().running_sum)(in, heads, n, base, out);
}
uint64_t running_sum(const uint64_t* in, const uint8_t* heads, size_t n, uint64_t base, uint64_t* out) {
  return std::get<3>(vector_kernels_in_use().running_sum)(in, heads, n, base, out);
}

size_t compress(const void* in, const uint8_t* flags, size_t n, size_t element, void* out) {
  return vector_kernels_in_use().compress[std::countr_zero(element)](in, flags, n, out);
}

void stream_copy(void* to, const void* from, size_t bytes) {
  vector_kernels_in_use().stream_copy(to, from, bytes);
}

void* allocate_host(size_t bytes) {
  constexpr size_t line = 64;
  constexpr size_t huge_page = size_t{2} << 20;
  const bool huge = bytes >= 4 * huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? huge_page : line, bytes) != 0) {
    throw failure("out of host memory for " + std::to_string(bytes) + " bytes");
  }
  // First touch is many times faster on huge pages. It is only advice, so a refusal is no fault.
  if (huge) madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  return memory;
}

}  // namespace yoke::detail
