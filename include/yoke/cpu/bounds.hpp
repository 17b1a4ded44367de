// The CPU's binary searches.
#pragma once

#include <algorithm>
#include <cstddef>

#include "yoke/cpu/elementwise.hpp"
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
          for (std::size_t at = begin; at < end; at += block)
            search_block<query>(crew, search, at, std::min(block, end - at), out);
        });
      }
    }
    map::run(crew, n, search, out);
  }

 private:
  static constexpr std::size_t block = widest_lanes;

  /// Takes many queries through each level together, since one query's levels wait for each other.
  template <class Query, class Crew, class Search, class Out>
  static void search_block(Crew crew, const Search search, std::size_t at, std::size_t length,
                           const Out& out) {
    alignas(64) raw<Query> storage[block];
    const Query* const asked = on_cpu::as_array(crew, search.queries, at, at + length, &storage[0].value);
    std::size_t low[block] = {};
    const auto advance = [&](std::size_t step) YOKE_DETAIL_FLAT {
      for (std::size_t j = 0; j < length; ++j)
        low[j] += step & (0 - std::size_t{search.precedes(search.sorted[low[j] + step - 1], asked[j])});
    };
    for (std::size_t left = search.size; left > 1; left -= left / 2) advance(left / 2);
    advance(1);
    on_cpu::move_out(crew, +low, length, out, at);
  }
};

}  // namespace yoke::detail::on_cpu
