// The CPU's kernel for the first few elements of a stable sort.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "yoke/cpu/output.hpp"
#include "yoke/cpu/scratch.hpp"
#include "yoke/detail/order.hpp"

namespace yoke::detail::on_cpu {

/// `out` gets the first `k` of the `n` plain elements, for a `k` from 1 to `most` and to `n`.
template <class T>
struct top {
  /// Beyond this, keeping the best in order may cost more than sorting.
  static constexpr std::size_t most = 256;

  template <class Crew, class In, class Less, class Out>
  static void run(Crew crew, std::size_t n, const In& in, const Less& less, std::size_t k, const Out& out) {
    const std::size_t length = std::max(crew->range_length(n, crew.grain()), 64 * k);
    const std::size_t ranges = divide_up(n, length);
    YOKE_DETAIL_UNSET const scratch<T> storage(k * (ranges + 1));
    T* const best = storage.row();
    T* const of_ranges = best + k;
    if (ranges == 1) {
      keep_best(crew, in, 0, n, less, best, k);
    } else {
      crew->for_ranges_of(length, n, [&](std::size_t begin, std::size_t end, int /*worker*/) {
        keep_best(crew, in, begin, end, less, of_ranges + begin / length * k, k);
      });
      const std::size_t kept = (ranges - 1) * k + std::min(k, n - (ranges - 1) * length);
      keep_best(crew, static_cast<const T*>(of_ranges), 0, kept, less, best, k);
    }
    on_cpu::move_out(crew, best, k, out, 0);
  }

 private:
  /// Passes over leading blocks whose elements all come after each of the last `k`. In input that keeps
  /// improving, every one of those would otherwise be inserted.
  template <class Crew, class In, class Order>
  static std::size_t first_contender(Crew crew, const In& in, std::size_t begin, std::size_t end,
                                     const Order& order, std::size_t k) {
    if (end - begin < 4 * k) return begin;
    T bound = in[end - k];
    for (std::size_t i = end - k + 1; i < end; ++i) {
      if (order(bound, in[i])) bound = in[i];
    }
    const auto contends = [in, order, bound](std::size_t i) YOKE_DETAIL_FLAT {
      if constexpr (std::is_floating_point_v<T>) {
        return !order.less(bound, in[i]);  // With no branch, so that it vectorises.
      } else {
        return !order(bound, in[i]);
      }
    };
    if (detail::is_nan(bound) || contends(begin)) return begin;
    for (std::size_t block = 16;
         begin + block < end - k && !crew.template any<lane_for<T>>(begin, begin + block, contends);) {
      begin += block;
      block = std::clamp<std::size_t>((end - begin) / 2, 16, std::min<std::size_t>(2 * block, 1024));
    }
    while (begin < end - k && !contends(begin)) ++begin;
    return begin;
  }

  /// Sets `best` to the first `k` of [begin, end) in order, or to all if those are fewer.
  template <class Crew, class In, class Less>
  static void keep_best(Crew crew, const In in, std::size_t begin, std::size_t end, const Less less, T* best,
                        std::size_t k) {
    const nans_last<Less> order{less};
    const auto insert = [&](const T x, std::size_t place) {
      for (; place != 0 && order(x, best[place - 1]); --place) best[place] = best[place - 1];
      best[place] = x;
    };
    begin = first_contender(crew, in, begin, end, order, k);
    std::size_t at = begin;
    for (; at < std::min(end, begin + k); ++at) insert(in[at], at - begin);
    while (at < end) {
      // The more have been seen, the longer the blocks that hold no better one.
      const std::size_t block = std::clamp<std::size_t>((at - begin) / (4 * k), 1, 1024) + widest_lanes - 1;
      const std::size_t stop = std::min(end, at + block / widest_lanes * widest_lanes);
      const auto may_enter = [in, order, last = best[k - 1]](std::size_t i) YOKE_DETAIL_FLAT {
        if constexpr (std::is_floating_point_v<T>) {
          return static_cast<bool>(order.less(in[i], last));  // With no branch, so that it vectorises.
        } else {
          return order(in[i], last);
        }
      };
      if (stop - at < widest_lanes || detail::is_nan(best[k - 1]) ||
          crew.template any<lane_for<T>>(at, stop, may_enter)) {
        for (; at < stop; ++at) {
          if (order(in[at], best[k - 1])) insert(in[at], k - 1);
        }
      }
      at = stop;
    }
  }
};

}  // namespace yoke::detail::on_cpu
