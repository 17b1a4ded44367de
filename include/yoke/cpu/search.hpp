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
      const std::size_t longest_block = crew->heavy ? 1 : 4 * widest_lanes;
      std::size_t block = crew.grain();
      for (std::size_t at = begin; at < end && at < first.load(std::memory_order_relaxed);) {
        const std::size_t stop = std::min(end, at + block);
        const std::size_t found = first_kept(crew, in, at, stop);
        for (std::size_t seen = n; found < seen && !first.compare_exchange_weak(seen, found);) {
        }
        at = stop;
        block = std::min(2 * block, longest_block);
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
  /// Or `no_index`. Vectors count from the block's end, in 32 bits, which fill more lanes than an index does.
  template <bool Vectorise, class In>
  static std::size_t first_kept(crew<Vectorise> with, const In& in, std::size_t begin, std::size_t end) {
    const auto kept = [in](std::size_t i) YOKE_DETAIL_FLAT {
      std::uint32_t mask = 0;
      in.visit(i, [&](const auto& /*element*/) YOKE_DETAIL_FLAT { mask = ~0U; });
      return mask;
    };
    if constexpr (Vectorise) {
      const auto length = static_cast<std::uint32_t>(end - begin);
      const std::uint32_t most =
          with.fold(0, length, std::uint32_t{0}, [=](std::uint32_t so_far, std::size_t j) YOKE_DETAIL_FLAT {
            const std::uint32_t left = (length - static_cast<std::uint32_t>(j)) & kept(begin + j);
            return left > so_far ? left : so_far;
          });
      return most != 0 ? end - most : no_index;
    } else {
      std::size_t i = begin;
      for (; i + 4 <= end; i += 4) {
        if (kept(i) != 0 || kept(i + 1) != 0 || kept(i + 2) != 0 || kept(i + 3) != 0) break;
      }
      for (; i < end; ++i) {
        if (kept(i) != 0) return i;
      }
      return no_index;
    }
  }
};

/// `out[0]` is the index of the first least or largest element that is not a NaN, or `n`.
template <class T, bool Largest>
struct extreme : assisting {
  template <class Crew, class In, class Less>
  static void run(Crew crew, std::size_t n, const In& in, const Less& less, std::size_t* out) {
    const first_extreme<Largest, Less> op{less};
    const auto better = [&](ranked<T>&& a, ranked<T>&& b) {
      return std::move(op.beats(b.value, a.value) ? b : a);
    };
    const auto best =
        on_cpu::fold_ranges<ranked<T>>(crew, n, better, [&](std::size_t begin, std::size_t end) {
          if constexpr (number<T> && !sparse<In> && one_of<Less, detail::less, greater>) {
            constexpr bool descending = Largest == std::is_same_v<Less, detail::less>;
            return on_cpu::first_in_order<T, descending>(crew, in, begin, end);
          } else {
            std::optional<ranked<T>> so_far;
            for (std::size_t i = begin; i < end; ++i) {
              detail::visit(in, i, [&](const T& x) {
                if (!detail::is_nan(x) && (!so_far || op.beats(x, so_far->value))) so_far = ranked<T>{x, i};
              });
            }
            return so_far;
          }
        });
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
};

}  // namespace yoke::detail::on_cpu
