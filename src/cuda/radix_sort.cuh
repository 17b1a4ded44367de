// CUB's radix sort, with every NaN last and equal to the others. Included once for each group of key types,
// so that they compile in parallel.
#pragma once

// This copy of CUB gets its own namespace, since the change below must not reach the user's.
#define THRUST_CUB_WRAPPED_NAMESPACE yoke_private

#include <cub/block/radix_rank_sort_operations.cuh>

#include "cuda/sort.cuh"

namespace yoke::detail {

/// CUB passes each key through this before it takes a digit, to make the zeros equal. The keys have had their
/// sign bit flipped if positive, and all bits if negative.
template <class T>
struct canonical_digits {
  using TraitsT = yoke_private::cub::Traits<T>;
  using UnsignedBits = typename TraitsT::UnsignedBits;

  // NOLINTNEXTLINE(readability-identifier-naming): CUB's name
  static __host__ __device__ __forceinline__ UnsignedBits ProcessFloatMinusZero(UnsignedBits key) {
    // This runs several times a key in each pass. Positive keys step down by one, so that the zeros meet;
    // negative NaNs wrap to the top, where all are clamped; and the clamp is raised to all ones, which CUB
    // pads with.
    constexpr UnsignedBits least = (UnsignedBits{1} << (sizeof(T) == 4 ? 23 : 52)) - 1;  // Minus infinity.
    constexpr UnsignedBits nan = ~least - least;
    const UnsignedBits moved = key - (key >> (8 * sizeof(T) - 1)) - least;
    return (moved < nan ? moved : nan) + ~nan;
  }
};

}  // namespace yoke::detail

CUB_NAMESPACE_BEGIN
template <>
struct BaseDigitExtractor<float> : ::yoke::detail::canonical_digits<float> {};
template <>
struct BaseDigitExtractor<double> : ::yoke::detail::canonical_digits<double> {};
CUB_NAMESPACE_END

#include <cub/device/device_radix_sort.cuh>

namespace yoke::detail {

template <class Key, class Payload, class Count>
void radix_sort_with(piece& part, const sort_rows& rows, Count n) {
  namespace cub = yoke_private::cub;
  constexpr bool keys_only = std::is_same_v<Payload, cub::NullType>;
  cub::DoubleBuffer<Key> keys(static_cast<Key*>(rows.keys), part.scratch.take<Key>(n));
  cub::DoubleBuffer<Payload> payload(static_cast<Payload*>(rows.payload.data),
                                     part.scratch.take<Payload>(keys_only ? 0 : n));
  const auto sort = [&](void* scratch, std::size_t& bytes) {
    if constexpr (keys_only) {
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, n, 0, 8 * sizeof(Key), part.stream);
    } else {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, payload, n, 0, 8 * sizeof(Key),
                                             part.stream);
    }
  };
  std::size_t bytes = 0;
  check_cuda(sort(nullptr, bytes));
  void* const scratch = part.scratch.take<std::byte>(bytes);
  if (part.rehearsal) return;
  check_cuda(sort(scratch, bytes));
  if (keys.Current() != rows.keys) part.precompiled->copy(part, keys.Current(), {rows.keys, sizeof(Key)});
  if (payload.Current() != rows.payload.data) part.precompiled->copy(part, payload.Current(), rows.payload);
}

template <class Key>
void radix_sort(piece& part, const sort_rows& rows) {
  const std::uint64_t count = part.total;
  const auto counted_in = [&](auto n) {
    if (rows.payload.element == 0) return radix_sort_with<Key, yoke_private::cub::NullType>(part, rows, n);
    if (rows.payload.element == 4) return radix_sort_with<Key, std::uint32_t>(part, rows, n);
    radix_sort_with<Key, std::uint64_t>(part, rows, n);
  };
  // 32-bit offsets are faster, but for keys alone they take more registers, which costs once the GPU is full.
  // The rarer narrow keys go without, to save compiling.
  if constexpr (sizeof(Key) >= 4) {
    const std::uint64_t most = std::uint64_t{1} << (rows.payload.element == 0 ? 21 : 31);
    if (count < most) return counted_in(static_cast<std::uint32_t>(count));
  }
  counted_in(count);
}

}  // namespace yoke::detail
