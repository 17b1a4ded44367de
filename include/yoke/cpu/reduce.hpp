// CPU kernels that reduce.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "yoke/cpu/elementwise.hpp"
#include "yoke/cpu/first.hpp"
#include "yoke/cpu/folds.hpp"
#include "yoke/cpu/output.hpp"
#include "yoke/cpu/scratch.hpp"
#include "yoke/detail/fold.hpp"
#include "yoke/detail/order.hpp"

namespace yoke::detail::on_cpu {

/// Reduces ranges on all threads with `fold(begin, end)`, which gives an optional, and then their results in
/// order.
template <class A, class Crew, class Op, class Fold>
std::optional<A> fold_ranges(Crew crew, std::size_t n, const Op& op, const Fold& fold) {
  const std::size_t length = crew->range_length(n, crew.grain());
  if (length >= n) return fold(0, n);
  std::vector<std::optional<A>> partial(divide_up(n, length));
  crew->for_ranges_of(length, n, [&](std::size_t begin, std::size_t end, int /*worker*/) {
    partial[begin / length] = fold(begin, end);
  });
  std::optional<A> total;
  for (std::optional<A>& next : partial) {
    if (!next) continue;
    total = total ? static_cast<A>(op(std::move(*total), std::move(*next))) : std::move(*next);
  }
  return total;
}

template <class Op, class A>
concept ordered_sum = std::is_same_v<Op, plus> && one_of<A, float, double>;

/// The sum of `n` tiles' sums, which it overwrites.
template <class A>
A sum_levels(A* sums, std::size_t n) {
  for (; n > 1; n = divide_up(n, sum_tile)) sum_tiles(sums, n, sums);
  return sums[0];
}

/// The floating sum of each tile, in the promised order.
template <class A, class Crew, class In>
void sum_each_tile(Crew crew, std::size_t n, const In& in, A* sums) {
  constexpr A zero = neutral<plus>(A{});
  const std::size_t tiles = divide_up(n, sum_tile);
  if constexpr (!points_to<In, A>) {
    // A few tiles of a heavy function cannot keep the threads busy, so their elements are computed first.
    if (crew->balance && tiles < 4 * static_cast<std::size_t>(crew->threads)) {
      YOKE_DETAIL_UNSET const scratch<A> values(n);
      crew->for_ranges(n, crew.grain(), [&](std::size_t begin, std::size_t end, int /*worker*/) {
        on_cpu::as_array(crew, in, begin, end, values.row() + begin, zero);
      });
      return sum_tiles(values.row(), n, sums);
    }
  }
  crew->for_ranges(n, sum_tile, [&](std::size_t begin, std::size_t end, int /*worker*/) {
    alignas(64) YOKE_DETAIL_UNSET A tile[points_to<In, A> ? 1 : sum_tile];
    const std::size_t step = points_to<In, A> ? end - begin : sum_tile;
    for (std::size_t at = begin; at < end; at += step) {
      const std::size_t stop = std::min(end, at + step);
      sum_tiles(on_cpu::as_array(crew, in, at, stop, +tile, zero), stop - at, sums + at / sum_tile);
    }
  });
}

/// Leaves a slice's `result` as that of one of its tiles.
template <class A>
void leave_result(void* partials, std::size_t tile, [[maybe_unused]] const A& result) {
  if constexpr (plain<A>) {
    result_if_any<A>& place = static_cast<result_if_any<A>*>(partials)[tile];
    std::construct_at(&place.held.value, result);
    place.has = true;
  }
}

/// The first of [begin, end) in a stable sort, unless all are NaNs. Finds each block's best rank with
/// vectors, and looks for its index only in the block that wins.
template <class T, bool Descending, class Crew, class In>
std::optional<ranked<T>> first_in_order(Crew crew, const In& in, std::size_t begin, std::size_t end) {
  using rank = unsigned_of_size<sizeof(T)>;
  constexpr std::size_t block = 1024;
  alignas(64) YOKE_DETAIL_UNSET T buffers[2][block];
  int spare = 0;
  const T* winner = nullptr;
  std::size_t winner_at = 0;
  rank best = highest<rank>;
  for (std::size_t at = begin; at < end; at += block) {
    const std::size_t length = std::min(block, end - at);
    const T* values = on_cpu::as_array(crew, in, at, at + length, +buffers[spare]);
    const rank least =
        crew.fold(0, length, highest<rank>, [values](rank low, std::size_t j) YOKE_DETAIL_FLAT {
          const rank r = detail::stable_rank(values[j], Descending);
          return r < low ? r : low;
        });
    if (least < best || (winner == nullptr && std::is_integral_v<T>)) {
      best = least;
      winner = values;
      winner_at = at;
      spare = 1 - spare;
    }
  }
  if (winner == nullptr) return std::nullopt;
  const std::size_t j = on_cpu::first_where<rank>(
      crew, 0, std::min(block, end - winner_at),
      [=](std::size_t k) YOKE_DETAIL_FLAT { return detail::stable_rank(winner[k], Descending) == best; });
  return ranked<T>{winner[j], winner_at + j};
}

/// `out[0] = init op in[0] op in[1] ...`
struct reduce : assisting {
  template <class Crew, class In, class Op, class A, class Out>
  static void run(Crew crew, std::size_t n, const In& in, const Op& op, const A& init, const Out& out) {
    std::optional<A> total;
    void* const partials = crew->partials();
    const std::size_t tiles = divide_up(n, sum_tile);
    if constexpr (ordered_sum<Op, A>) {
      YOKE_DETAIL_UNSET const scratch<A> own(partials != nullptr ? 0 : tiles);
      on_cpu::sum_each_tile(crew, n, in, partials != nullptr ? static_cast<A*>(partials) : own.row());
      if (partials != nullptr) return;
      if (n != 0) total = on_cpu::sum_levels(own.row(), tiles);
    } else if constexpr (lane_operator<Op, A> && std::is_integral_v<A>) {
      total = on_cpu::fold_ranges<A>(crew, n, op, [&](std::size_t begin, std::size_t end) {
        return on_cpu::fold_in_lanes<Op>(crew, in, begin, end, neutral<Op>(init));
      });
    } else if constexpr (lane_operator<Op, A> && !sparse<In>) {
      total = on_cpu::fold_ranges<A>(crew, n, op, [&](std::size_t begin, std::size_t end) {
        const auto best = on_cpu::first_in_order<A, std::is_same_v<Op, maximum>>(crew, in, begin, end);
        return best ? std::optional<A>(best->value) : std::nullopt;
      });
    } else if constexpr (Crew::vectorises && plain<A> && sizeof(A) <= 32) {
      total = on_cpu::fold_ranges<A>(crew, n, op, [&](std::size_t begin, std::size_t end) {
        if constexpr (sparse<In>) {
          return on_cpu::fold_kept<A>(in, begin, end, op);
        } else {
          return begin == end ? std::nullopt : std::optional<A>(on_cpu::fold_plain<A>(in, begin, end, op));
        }
      });
    } else {
      total = on_cpu::fold_ranges<A>(crew, n, op, [&](std::size_t begin, std::size_t end) {
        return on_cpu::fold_in_order<A>(in, begin, end, op);
      });
    }
    if (partials == nullptr) {
      detail::store(out, 0, total ? detail::combine<A>(op, init, std::move(*total)) : init);
    } else if constexpr (lane_operator<Op, A>) {
      std::fill_n(static_cast<A*>(partials), tiles, neutral<Op>(init));
      if (total) *static_cast<A*>(partials) = *total;
    } else if (total) {
      on_cpu::leave_result(partials, 0, *total);
    }
  }

  template <class In, class Op, class A, class Out>
  static std::size_t assist(const join_step& step, const In& /*in*/, const Op& op, A total, const Out& out) {
    auto* const results = static_cast<tile_result<A, Op>*>(step.data);
    std::size_t tiles = divide_up(step.end, sum_tile);
    if constexpr (ordered_sum<Op, A>) on_cpu::sum_levels(results, std::exchange(tiles, 1));
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      if constexpr (lane_operator<Op, A>) {
        total = detail::combine<A>(op, total, results[tile]);
      } else if (results[tile].has) {
        total = detail::combine<A>(op, total, results[tile].held.value);
      }
    }
    detail::store(out, 0, total);
    return 0;
  }
};

/// `out[s]` reduces `in[offsets[s]]` up to `in[offsets[s + 1]]`.
struct segmented_reduce : assisting {
  template <class Crew, class In, class Offsets, class Op, class A, class Out>
  static void run(Crew crew, std::size_t n, const window<In>& in, const window<Offsets>& offsets,
                  const Op& op, const A& init, const Out& out) {
    constexpr std::size_t long_segment = 64;
    crew->for_ranges(n, 1, [=](std::size_t first, std::size_t last, int /*worker*/) {
      for (std::size_t s = first; s < last; ++s) {
        const auto begin = static_cast<std::size_t>(offsets.at[s]) - in.first;
        const auto end = static_cast<std::size_t>(offsets.at[s + 1]) - in.first;
        A total = init;
        if (end - begin >= long_segment) {
          total = reduce_long<Crew>(end - begin, detail::from_index(in.at, begin), op, init);
        } else {
          for (std::size_t i = begin; i < end; ++i)
            total = detail::combine<A>(op, std::move(total), detail::as<A>(in.at[i]));
        }
        detail::store(out, s, std::move(total));
      }
    });
  }

  template <class In, class Offsets, class... Rest>
  static std::size_t assist(const join_step& step, const In& /*in*/, const window<Offsets>& offsets,
                            const Rest&... /*rest*/) {
    const auto first = static_cast<std::size_t>(offsets.at[step.begin]);
    auto* const needed = static_cast<section*>(step.data);
    needed[0] = {first, static_cast<std::size_t>(offsets.at[step.end]) - first};
    needed[1] = {step.begin, step.end - step.begin + 1};
    return 0;
  }

 private:
  /// Apart, so that the total of a short segment stays in a register.
  template <class Crew, class In, class Op, class A>
  __attribute__((noinline)) static A reduce_long(std::size_t n, const In in, const Op& op, const A& init) {
    team alone;
    A total = init;
    reduce::run(Crew{alone}, n, in, op, init, &total);
    return total;
  }
};

}  // namespace yoke::detail::on_cpu
