// CPU kernels that find one index.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "yoke/cpu/reduce.hpp"
#include "yoke/detail/order.hpp"

namespace yoke::detail::on_cpu {

/// `out[0]` is the first index that a filter keeps, or `n`.
struct find : assisting {
  template <class Crew, class In>
  static void run(Crew crew, std::size_t n, const In& in, std::size_t* out) {
    constexpr std::size_t longest_range = 32'768;
    std::atomic<std::size_t> first{n};
    // Short ranges in turn, so that all threads search near the front.
    const std::size_t length = std::min(crew->range_length(n, crew.grain()), longest_range);
    const auto search = [&](std::size_t begin, std::size_t end, int /*worker*/) {
      const std::size_t longest_block = crew->heavy ? 1 : 16 * widest_lanes;
      std::size_t block = crew.grain();
      for (std::size_t at = begin; at < end && at < first.load(std::memory_order_relaxed);) {
        const std::size_t stop = std::min(end, at + block);
        const std::size_t found = first_kept(crew, in, at, stop);
        for (std::size_t seen = n; found < seen && !first.compare_exchange_weak(seen, found);) {
        }
        at = stop;
        block = std::min(4 * block, longest_block);
      }
    };
    crew->for_ranges_of(length, n, search, team::order::in_turn);
    auto* const partials = static_cast<std::size_t*>(crew->partials());
    if (partials == nullptr) {
      *out = first;
    } else {
      std::fill_n(partials, divide_up(n, sum_tile), no_index);
      if (first != n) partials[first / sum_tile] = first;
    }
  }

  // Partial results count from their slice, which starts on a tile.
  template <class In>
  static std::size_t assist(const join_step& step, const In& /*in*/, std::size_t* out) {
    const auto* const found = static_cast<const std::size_t*>(step.data);
    std::size_t at = 0;
    while (at < step.end && found[at / sum_tile] == no_index) at += sum_tile;
    return *out = at < step.end ? at + found[at / sum_tile] % sum_tile : step.end;
  }

 private:
  /// Or `no_index`.
  template <class Crew, class In>
  static std::size_t first_kept(Crew crew, const In& in, std::size_t begin, std::size_t end) {
    const keeps<In> kept{in};
    // Vectors gain nothing on structs, whose members they would have to pick apart.
    if constexpr (Crew::vectorises && (number<yielded_t<In>> || tuple_like<yielded_t<In>>)) {
      return on_cpu::first_where<lane_for<yielded_t<In>>>(crew, begin, end, kept);
    } else {
      return on_cpu::first_in_turn(begin, end, kept);
    }
  }
};

/// `out[0]` is the index of the first least or largest element that is not a NaN, or `n`.
template <class T, bool Largest>
struct extreme : assisting {
  template <class Crew, class In, class Less>
  static void run(Crew crew, std::size_t n, const In& in, const Less& less, std::size_t* out) {
    const auto better = [&](ranked<T>&& a, ranked<T>&& b) {
      return std::move(first_extreme<Largest, Less>{less}.beats(b.value, a.value) ? b : a);
    };
    const auto best = on_cpu::fold_ranges<ranked<T>>(
        crew, n, better,
        [&](std::size_t begin, std::size_t end) { return best_of(crew, in, begin, end, less); });
    if (crew->partials() == nullptr) {
      *out = best ? best->index : n;
    } else if (best) {
      on_cpu::leave_result(crew->partials(), best->index / sum_tile, *best);
    }
  }

  template <class In, class Less>
  static std::size_t assist(const join_step& step, const In& /*in*/, const Less& less, std::size_t* out) {
    const first_extreme<Largest, Less> op{less};
    const ranked<T>* best = nullptr;
    *out = step.end;
    for (std::size_t at = 0; at < step.end; at += sum_tile) {
      const auto& tile = static_cast<const result_if_any<ranked<T>>*>(step.data)[at / sum_tile];
      if (!tile.has || (best != nullptr && !op.beats(tile.held.value.value, best->value))) continue;
      best = &tile.held.value;
      *out = at + best->index % sum_tile;
    }
    return *out;
  }

  template <class Crew, class In, class Less>
  static std::optional<ranked<T>> best_of(Crew crew, const In& in, std::size_t begin, std::size_t end,
                                          const Less& less) {
    if constexpr (number<T> && !sparse<In> && one_of<Less, detail::less, greater>) {
      constexpr bool descending = Largest == std::is_same_v<Less, detail::less>;
      return on_cpu::first_in_order<T, descending>(crew, in, begin, end);
    } else {
      return first_best(in, begin, end, first_extreme<Largest, Less>{less});
    }
  }

 private:
  template <class In, class Op>
  static std::optional<ranked<T>> first_best(const In& in, std::size_t begin, std::size_t end, const Op& op) {
    std::optional<ranked<T>> first;
    for (; begin < end && !first; ++begin) {
      detail::visit(in, begin, [&](const T& x) {
        if (!detail::is_nan(x)) first = ranked<T>{x, begin};
      });
    }
    if (!first) return first;
    ranked<T> best = std::move(*first);
    for (std::size_t i = begin; i < end; ++i) {
      detail::visit(in, i, [&](const T& x) {
        if (!detail::is_nan(x) && op.beats(x, best.value)) best = {x, i};
      });
    }
    return best;
  }
};

/// `out[0]` and `out[1]` are both `extreme`s, which share each block of plain elements while it is in the
/// cache.
template <class T>
struct extremes {
  template <class Crew, class In, class Less>
  static void run(Crew crew, std::size_t n, const In& in, const Less& less, std::size_t* out) {
    constexpr std::size_t block = round_up((std::size_t{64} << 10) / sizeof(T) + 1, widest_lanes);
    const auto join = [&](const both& a, const both& b) {
      return both{less(b.least.value, a.least.value) ? b.least : a.least,
                  less(a.most.value, b.most.value) ? b.most : a.most};
    };
    const auto found = on_cpu::fold_ranges<both>(crew, n, join, [&](std::size_t begin, std::size_t end) {
      std::optional<both> so_far;
      for (; begin < end; begin += block) {
        const std::size_t stop = std::min(end, begin + block);
        const auto least = extreme<T, false>::best_of(crew, in, begin, stop, less);
        const auto most = extreme<T, true>::best_of(crew, in, begin, stop, less);
        if (least && most) so_far = so_far ? join(*so_far, {*least, *most}) : both{*least, *most};
      }
      return so_far;
    });
    out[0] = found ? found->least.index : n;
    out[1] = found ? found->most.index : n;
  }

 private:
  struct both {
    ranked<T> least;
    ranked<T> most;
  };
};

}  // namespace yoke::detail::on_cpu
