// Which bin of a histogram holds a value: floor((x - low) * count / (high - low)), on every device.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "yoke/detail/config.hpp"

namespace yoke::detail {

// Both give `count` for a value outside [low, high).

/// In doubles. `scale` is rounded up, so that a value on an edge is in the bin that starts there; that makes
/// it exact for integers while (high - low) * count is below 2^51.
struct real_bins {
  double low;
  double high;
  double scale;
  std::int32_t count;

  template <class T>
  YOKE_DETAIL_INLINE std::int32_t operator()(T value) const {
    const double x = as_double(value);
    const std::int32_t last = count - 1;
#ifdef __CUDA_ARCH__
    // Adding 2^52, rounded down, leaves the floor in the low word, which is quicker than a conversion.
    const std::int32_t bin = __double2loint(__dadd_rd(__dmul_rn(x - low, scale), 0x1p52));
    return x >= low && x < high ? min(bin, last) : count;
#else
    // No branch, and nothing out of range is converted, so that this vectorises.
    const double place = (x - low) * scale;
    const auto bin = std::bit_cast<std::int64_t>(place < last ? place : static_cast<double>(last));
    const auto none = std::bit_cast<std::int64_t>(static_cast<double>(count));
    const std::int64_t inside = -(std::int64_t{x >= low} & std::int64_t{x < high});
    return static_cast<std::int32_t>(std::bit_cast<double>((bin & inside) | (none & ~inside)));
#endif
  }

 private:
  /// Short of AVX-512, vectors convert only 32 bits. The product is exact, so this is rounded once.
  template <class T>
  static YOKE_DETAIL_INLINE double as_double(T value) {
#ifndef __CUDA_ARCH__
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
      using half = std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>;
      return static_cast<half>(value >> 32) * 0x1p32 + static_cast<std::uint32_t>(value);
    } else
#endif
      return static_cast<double>(value);
  }
};

__extension__ using wide_int = __int128;

/// Exact for any integers.
struct wide_bins {
  wide_int low;
  wide_int width;
  std::int32_t count;

  template <class T>
  YOKE_DETAIL_INLINE std::int32_t operator()(T value) const {
    const wide_int offset = static_cast<wide_int>(value) - low;
    return offset < 0 || offset >= width ? count : static_cast<std::int32_t>(offset * count / width);
  }
};

/// Throws unless there are 1 to 2^30 bins over a finite range with `low` below `high`.
real_bins make_real_bins(double low, double high, std::size_t count);
wide_bins make_wide_bins(wide_int low, wide_int high, std::size_t count);

/// Whether `real_bins` gives the same bins for integers.
bool exact_in_doubles(const wide_bins& bins);

/// A sink that gives an element's bin.
template <class Bins>
struct bin_into {
  const Bins& bins;
  std::int32_t& bin;
  template <class T>
  YOKE_DETAIL_INLINE void operator()(T value) const {
    bin = bins(value);
  }
};

}  // namespace yoke::detail
