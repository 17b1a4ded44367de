// Vector code that needs no user's function, compiled into the library for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace yoke::detail {

/// Writes the sum of each tile of `in`, in the promised order.
void sum_tiles(const float* in, std::size_t n, float* sums);
void sum_tiles(const double* in, std::size_t n, double* sums);

/// `out[i] = base + (in[0] + ... + in[i])`, where the sum restarts at each 1 in `heads`, if that is not null.
/// Returns the last sum, without `base`. `out` may be `in`.
float running_sum(const float* in, const std::uint8_t* heads, std::size_t n, float base, float* out);
double running_sum(const double* in, const std::uint8_t* heads, std::size_t n, double base, double* out);
std::uint32_t running_sum(const std::uint32_t* in, const std::uint8_t* heads, std::size_t n,
                          std::uint32_t base, std::uint32_t* out);
std::uint64_t running_sum(const std::uint64_t* in, const std::uint8_t* heads, std::size_t n,
                          std::uint64_t base, std::uint64_t* out);

/// Copies the elements whose flag is 1, and may change the rest of `out`'s `n`. An element is 1, 2, 4 or 8
/// bytes. `out` may be `in`.
std::size_t compress(const void* in, const std::uint8_t* flags, std::size_t n, std::size_t element,
                     void* out);

/// memcpy whose stores bypass the cache. Call `end_streaming` before another thread reads them.
void stream_copy(void* to, const void* from, std::size_t bytes);
void end_streaming();

/// Aligned to a cache line, and on huge pages if it is large. Free it with std::free. Throws if there is no
/// memory.
void* allocate_host(std::size_t bytes);

}  // namespace yoke::detail
