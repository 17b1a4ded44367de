// The GPU's sorts of numbers, which are stable and put NaNs last.
#pragma once

#include <cstddef>
#include <span>

#include "yoke/cuda/precompiled.hpp"

namespace yoke::detail {

/// Keys with no payload, or with one of 4 or 8 bytes each.
struct sort_rows {
  void* keys;
  column payload;
};

void sort_on_gpu(piece& part, void* keys, const number_order& order, std::span<const column> values);

/// For at most `most_merged` keys, where it needs fewer launches than a radix sort.
inline constexpr std::size_t most_merged = std::size_t{1} << 18;
void merge_by_rank(piece& part, const sort_rows& rows, const number_order& order);

/// Ascending. Compiled for unsigned keys, and for the other kinds of 4 and 8 bytes.
template <class Key>
void radix_sort(piece& part, const sort_rows& rows);

}  // namespace yoke::detail
