// Vector code that needs no user's function, compiled into the library for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace yoke::detail {

/// Writes the sum of each tile of `in`, in the promised order. For float and double.
template <class T>
void sum_tiles(const T* in, std::size_t n, T* sums);

// These two are for float, double, and unsigned integers of 4 and 8 bytes. `out` may be `in`.

/// `out[i] = base + (in[0] + ... + in[i])`, where the sum restarts at each 1 in `heads`, if that is not null.
/// Returns the last sum, without `base`.
template <class T>
T running_sum(const T* in, const std::uint8_t* heads, std::size_t n, T base, T* out);

/// Packs the key and the sum of each run of equal `keys`, which are integers as wide as `T`, and counts the
/// runs. May change the rest of the outputs' `n`.
template <class T>
std::size_t sum_runs(const void* keys, const T* in, std::size_t n, void* out_keys, T* out);

/// Copies the elements whose flag is 1, and may change the rest of `out`'s `n`. An element is 1, 2, 4 or 8
/// bytes. `out` may be `in`.
std::size_t compress(const void* in, const std::uint8_t* flags, std::size_t n, std::size_t element,
                     void* out);

/// memcpy whose stores bypass the cache. Call `end_streaming` before another thread reads them.
void stream_copy(void* to, const void* from, std::size_t bytes);
void end_streaming();

inline constexpr std::size_t huge_page = std::size_t{2} << 20;
inline constexpr std::size_t least_on_huge_pages = 4 * huge_page;

/// Aligned to a cache line or, if it is large, to a huge page. Free it with std::free. Throws if there is no
/// memory.
void* allocate_host(std::size_t bytes);

}  // namespace yoke::detail
