// The CPU's binary searches.
#pragma once

#include <algorithm>
#include <cstddef>

#include "yoke/cpu/elementwise.hpp"
#include "yoke/cpu/masks.hpp"
#include "yoke/detail/order.hpp"

namespace yoke::detail::on_cpu {

template <bool Upper>
struct bounds {
  template <class Crew, class Sorted, class Queries, class Less, class Out>
  static void run(Crew crew, std::size_t n, const Sorted& sorted, std::size_t size, const Queries& queries,
                  const Less& less, const Out& out) {
    const bound_cursor<Upper, Sorted, Queries, Less> search{sorted, size, queries, {less}};
    using query = value_of_t<decltype(queries[0])>;
    if constexpr (plain<query> && sizeof(query) <= 64) {
      if (size != 0) {
        return crew->for_ranges(n, crew.grain(), [&](std::size_t begin, std::size_t end, int /*worker*/) {
          bool close = true;
          for (std::size_t at = begin; at < end; at += block)
            close = search_block<query>(crew, search, at, std::min(block, end - at), close, out);
        });
      }
    }
    map::run(crew, n, search, out);
  }

 private:
  static constexpr std::size_t block = widest_lanes;

  /// Takes many queries through each level together, since one query's levels wait for each other. Returns
  /// whether their answers seem `close`, as those of sorted queries are.
  template <class Query, class Crew, class Search, class Out>
  static bool search_block(Crew crew, const Search search, std::size_t at, std::size_t length, bool close,
                           const Out& out) {
    alignas(64) YOKE_DETAIL_UNSET raw<Query> storage[block];
    const Query* const asked = on_cpu::as_array(crew, search.queries, at, at + length, &storage[0].value);
    const section among =
        close && length > 16 ? narrowed(crew, search, asked, at, length) : section{0, search.size};
    YOKE_DETAIL_UNSET std::size_t low[block];
    std::fill_n(low, length, among.first);
    const auto advance = [&](std::size_t step) YOKE_DETAIL_FLAT {
      for (std::size_t j = 0; j < length; ++j)
        low[j] += step & on_cpu::as_mask(search.precedes(search.sorted[low[j] + step - 1], asked[j]));
    };
    for (std::size_t left = among.count; left > 1; left -= left / 2) advance(left / 2);
    if (among.count != 0) advance(1);
    on_cpu::move_out(crew, +low, length, out, at);
    const auto [least, most] = std::minmax({low[0], low[length / 2], low[length - 1]});
    return most - least < search.size / 16;
  }

  /// The part between the answers of a block's first and last queries, if all its answers are there; or else
  /// the whole.
  template <class Crew, class Search, class Query>
  static section narrowed(Crew crew, const Search& search, const Query* asked, std::size_t at,
                          std::size_t length) {
    const auto [first, last] = std::minmax({search[at], search[at + length - 1]});
    const auto any = [&](std::size_t i, bool preceded) {
      return crew.template any<lane_for<Query>>(
          0, length, [search, asked, i, preceded](std::size_t j) YOKE_DETAIL_FLAT {
            return search.precedes(search.sorted[i], asked[j]) == preceded;
          });
    };
    if ((first != 0 && any(first - 1, false)) || (last != search.size && any(last, true)))
      return {0, search.size};
    return {first, last - first};
  }
};

}  // namespace yoke::detail::on_cpu
