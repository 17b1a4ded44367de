// The CPU's stable merge, which its sorts use too.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "yoke/cpu/masks.hpp"
#include "yoke/cpu/output.hpp"
#include "yoke/cpu/team.hpp"
#include "yoke/detail/order.hpp"

namespace yoke::detail::on_cpu {

/// `b[j]` where `mask` is all ones and `a[i]` where it is 0, with no branch. Unless `a` and `b` are pointers,
/// they are the same cursor.
template <class From>
inline YOKE_DETAIL_FLAT decltype(auto) either(const From& a, std::size_t i, [[maybe_unused]] const From& b,
                                              std::size_t j, std::size_t mask) {
  if constexpr (std::is_pointer_v<From>) {
    return *reinterpret_cast<From>(
        choose(reinterpret_cast<std::uintptr_t>(a + i), reinterpret_cast<std::uintptr_t>(b + j), mask));
  } else {
    return a[choose(i, j, mask)];
  }
}

/// Merges two runs, as `either` takes them, to `to[at]` and on. Each step waits for the comparison before it,
/// so it works from both ends at once. A stretch of one run that all goes next is just copied.
template <class From, class To, class Less>
void merge_pair(const run_of<From>& first, const run_of<From>& second, const To to, std::size_t at,
                const Less& less) {
  constexpr std::size_t stretch = 16;
  const From a = first.at;
  const From b = second.at;
  std::size_t a_low = first.begin, a_high = first.end, b_low = second.begin, b_high = second.end;
  const std::size_t count = a_high - a_low + b_high - b_low;
  std::size_t low = at, high = at + count;
  const auto overtakes = [&](std::size_t j, std::size_t i)
                             YOKE_DETAIL_FLAT { return on_cpu::as_mask(less(b[j], a[i])); };
  const auto take = [&](const From& from, std::size_t& next, std::size_t many) YOKE_DETAIL_FLAT {
    if constexpr (same_plain_memory<From, To>) {
      if (many >= stretch) {
        std::memcpy(static_cast<void*>(to + low), from + next, many * sizeof(*to));
        low += many;
        next += many;
        return;
      }
    }
    for (const std::size_t stop = next + many; next < stop;) detail::store(to, low++, from[next++]);
  };
  // How many of `left` elements go next, if `goes(k)` says that the k-th does: 0, or a stretch doubled.
  const auto gallop = [](std::size_t left, const auto& goes) YOKE_DETAIL_FLAT {
    std::size_t many = 0;
    for (std::size_t next = stretch; next <= left && goes(next - 1); next *= 2) many = next;
    return many;
  };
  while (a_low < a_high && b_low < b_high) {
    if (const auto of_a =
            gallop(a_high - a_low, [&](std::size_t k) { return !less(b[b_low], a[a_low + k]); })) {
      take(a, a_low, of_a);
    } else if (const auto of_b =
                   gallop(b_high - b_low, [&](std::size_t k) { return less(b[b_low + k], a[a_low]); })) {
      take(b, b_low, of_b);
    } else {
      for (std::size_t steps = std::min({a_high - a_low, b_high - b_low, stretch}); steps != 0; --steps) {
        const std::size_t b_first = overtakes(b_low, a_low);
        const std::size_t a_last = overtakes(b_high - 1, a_high - 1);
        detail::store(to, low++, on_cpu::either(a, a_low, b, b_low, b_first));
        detail::store(to, --high, on_cpu::either(b, b_high - 1, a, a_high - 1, a_last));
        a_low += 1 + b_first;
        b_low -= b_first;
        a_high += a_last;
        b_high -= 1 + a_last;
      }
    }
  }
  // Only a `less` that is no order, or a run that is not sorted, makes the ends cross.
  if (a_low > a_high || b_low > b_high) return detail::merge_runs(first, second, to, at, count, less);
  take(a, a_low, a_high - a_low);
  take(b, b_low, b_high - b_low);
}

struct merge : assisting {
  template <class Crew, class A, class B, class Less, class Out>
  static void run(Crew crew, std::size_t n, const window<A>& a, const window<B>& b, const Less& less,
                  const Out& out) {
    crew->for_ranges(n, widest_lanes, [&](std::size_t begin, std::size_t end, int /*worker*/) {
      const nans_last<Less> order{less};
      if constexpr (std::is_pointer_v<A> && std::is_same_v<A, B>) {
        const auto [first, last] = cut(a, b, begin, end, order);
        on_cpu::merge_pair<A>({a.at, first, last}, {b.at, begin - first, end - last}, out, begin, order);
      } else {
        detail::merge_part(detail::as_run(a), detail::as_run(b), out, begin, end, order);
      }
    });
  }

  template <class A, class B, class Less, class Out>
  static std::size_t assist(const join_step& step, const window<A>& a, const window<B>& b, const Less& less,
                            const Out& /*out*/) {
    if (step.data == nullptr) return 0;
    const auto [first, last] = cut(a, b, step.begin, step.end, nans_last<Less>{less});
    auto* const needed = static_cast<section*>(step.data);
    needed[0] = {first, last - first};
    needed[1] = {step.begin - first, step.end - step.begin - (last - first)};
    return 0;
  }

 private:
  /// The part of `a` that elements [begin, end) of the merge come from.
  template <class A, class B, class Order>
  static std::pair<std::size_t, std::size_t> cut(const window<A>& a, const window<B>& b, std::size_t begin,
                                                 std::size_t end, const Order& order) {
    const std::size_t first = detail::merge_split(detail::as_run(a), detail::as_run(b), begin, order);
    const std::size_t last = detail::merge_split(detail::as_run(a), detail::as_run(b), end, order);
    // Clamped, so that inputs that are not sorted are still read only inside their bounds.
    return {first, std::clamp(last, first, first + (end - begin))};
  }
};

}  // namespace yoke::detail::on_cpu
