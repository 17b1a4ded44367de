// Any sort of numbers, from the few that are compiled.
#include <algorithm>
#include <cstdint>

#include "cuda/sort.cuh"
#include "yoke/cuda/elementwise.cuh"

namespace yoke::detail {
namespace {

template <class Bits>
struct flipped {
  const Bits* keys;
  Bits mask;
  __device__ Bits operator[](std::size_t i) const { return keys[i] ^ mask; }
};

/// Elements of `words` words each, in the order of `sources`.
template <class Word, class Index>
struct permuted {
  const Word* data;
  const Index* sources;
  std::size_t words;
  __device__ Word operator[](std::size_t i) const { return data[sources[i / words] * words + i % words]; }
};

void sort_directly(piece& part, const sort_rows& rows, const number_order& order) {
  if (part.total <= most_merged) return merge_by_rank(part, rows, order);
  with_number(order.type, [&]<class Key>(Key /*zero*/) {
    // Flipping bits before and after turns the orders that are not compiled into ones that are.
    using bits = unsigned_of_size<sizeof(Key)>;
    constexpr bits sign = bits{1} << (8 * sizeof(Key) - 1);
    constexpr bool as_unsigned = sizeof(Key) < 4;
    const bits reverse = std::is_floating_point_v<Key> ? sign : highest<bits>;
    const auto mask = static_cast<bits>((order.descending ? reverse : 0) ^
                                        (as_unsigned && std::is_signed_v<Key> ? sign : 0));
    auto* const keys = static_cast<bits*>(rows.keys);
    const auto flip = [&] {
      if (mask != 0 || part.rehearsal) on_gpu::map::run(part, flipped<bits>{keys, mask}, keys);
    };
    flip();
    radix_sort<std::conditional_t<as_unsigned, bits, Key>>(part, rows);
    flip();
  });
}

bool aligned_as(const column& values, std::size_t word) {
  return values.element % word == 0 && reinterpret_cast<std::uintptr_t>(values.data) % word == 0;
}

/// Sorts the keys with their indices, and then moves each column once.
template <class Index>
void sort_through_indices(piece& part, void* keys, const number_order& order,
                          std::span<const column> values) {
  auto* const sources = part.scratch.take<Index>(part.total);
  on_gpu::map::run(part, iota_cursor<Index>{0}, sources);
  // The sort and the columns use the same scratch, one after another.
  const arena shared = part.scratch;
  sort_directly(part, {keys, {sources, sizeof(Index)}}, order);
  for (const column& each : values) {
    arena own = shared;
    void* const moved = own.take<std::byte>(part.total * each.element);
    part.scratch.used = std::max(part.scratch.used, own.used);
    const auto move_as = [&]<class Word>(Word /*zero*/) {
      const std::size_t words = each.element / sizeof(Word);
      piece all_words = part;
      all_words.end = part.total * words;
      on_gpu::map::run(all_words, permuted<Word, Index>{static_cast<const Word*>(each.data), sources, words},
                       static_cast<Word*>(moved));
    };
    if (aligned_as(each, sizeof(std::uint32_t))) {
      move_as(std::uint32_t{});
    } else {
      move_as(std::uint8_t{});
    }
    part.precompiled->copy(part, moved, each);
  }
}

}  // namespace

void sort_on_gpu(piece& part, void* keys, const number_order& order, std::span<const column> values) {
  if (values.empty()) return sort_directly(part, {keys, {nullptr, 0}}, order);
  const column& first = values.front();
  if (values.size() == 1 && (first.element == 4 || first.element == 8) && aligned_as(first, first.element)) {
    sort_directly(part, {keys, first}, order);
  } else if (part.total <= highest<std::uint32_t>) {
    sort_through_indices<std::uint32_t>(part, keys, order, values);
  } else {
    sort_through_indices<std::uint64_t>(part, keys, order, values);
  }
}

}  // namespace yoke::detail
