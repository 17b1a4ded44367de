// CPU kernels that sort.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "yoke/cpu/elementwise.hpp"
#include "yoke/cpu/merge.hpp"
#include "yoke/cpu/scratch.hpp"
#include "yoke/detail/order.hpp"

namespace yoke::detail {

/// What would sort a range.
enum class remedy : std::uint8_t { none, reversing, sorting };

remedy remedy_for_numbers(team& workers, const void* keys, std::size_t n, const number_order& order);

/// Sorts in place, with NaNs last.
void sort_numbers(team& workers, void* keys, std::size_t n, const number_order& order);

/// Sorts `keys`, at least one, stably. Either moves `values`, of `value_bytes` each, with them and returns
/// true, or sets `sources[i]` to the index that the key now at i came from. With a `value_bytes` of 0 it
/// moves none.
bool sort_numbers_with(team& workers, void* keys, std::size_t n, const number_order& order, void* values,
                       std::size_t value_bytes, std::uint64_t* sources);

/// The `assist` for `joining::buckets`.
void find_buckets(const join_step& step, const void* keys, const number_order& order);

namespace on_cpu {

/// Whether `descends(i)`, which compares element i + 1 with element i, holds nowhere. Most inputs show at
/// once that it does.
template <class Crew, class Descends>
bool is_in_order(Crew crew, std::size_t n, const Descends& descends) {
  constexpr std::size_t glance = 16;
  constexpr std::size_t block = 1024;
  for (std::size_t i = 1; i < std::min(n, glance); ++i) {
    if (descends(i - 1)) return false;
  }
  if (n <= glance) return true;
  std::atomic<bool> ordered{true};
  crew->for_ranges(n - 1, crew.grain(), [&](std::size_t begin, std::size_t end, int /*worker*/) {
    for (std::size_t at = begin; at < end && ordered.load(std::memory_order_relaxed); at += block) {
      if (crew.any(at, std::min(end, at + block), descends)) ordered.store(false, std::memory_order_relaxed);
    }
  });
  return ordered;
}

/// For a stable sort.
template <class Crew, class Descends>
remedy remedy_for(Crew crew, std::size_t n, const Descends& descends) {
  if (on_cpu::is_in_order(crew, n, descends)) return remedy::none;
  const auto stays = [descends](std::size_t i) YOKE_DETAIL_FLAT { return !descends(i); };
  return on_cpu::is_in_order(crew, n, stays) ? remedy::reversing : remedy::sorting;
}

template <class Rows>
inline YOKE_DETAIL_FLAT void swap_rows(const Rows& rows, std::size_t i, std::size_t j) {
  detail::for_each_column(rows, [=](auto* column) YOKE_DETAIL_FLAT { std::swap(column[i], column[j]); });
}

template <class Rows>
void reverse_rows(team& workers, std::size_t n, const Rows& rows) {
  workers.for_ranges(n / 2, widest_lanes, [=](std::size_t begin, std::size_t end, int /*worker*/) {
    for (std::size_t i = begin; i < end; ++i) on_cpu::swap_rows(rows, i, n - 1 - i);
  });
}

/// `permute` on one thread and in no memory, by following each cycle.
template <class T>
void permute_in_place(T* column, std::size_t n, std::uint64_t* sources) {
  constexpr std::uint64_t visited = std::uint64_t{1} << 63;
  for (std::size_t start = 0; start < n; ++start) {
    for (std::size_t at = start; sources[at] < visited;) {
      const std::size_t from = std::exchange(sources[at], sources[at] | visited);
      if (from != start) std::swap(column[at], column[from]);
      at = from;
    }
    sources[start] &= ~visited;
  }
}

/// Sets `column[i]` to what was at `column[sources[i]]`. If `last`, it may use `sources` as its scratch. It
/// does not fail for want of memory, since other columns may have been permuted already.
template <class T>
void permute(team& workers, T* column, std::size_t n, std::uint64_t* sources, bool last) {
  constexpr std::size_t ahead = 32;
  const auto reorder = [&](const auto& keep, const auto& restore) {
    workers.for_ranges(n, widest_lanes, [&](std::size_t begin, std::size_t end, int /*worker*/) {
      for (std::size_t i = begin; i < end; ++i) {
        if (i + ahead < end) __builtin_prefetch(column + sources[i + ahead]);
        keep(i, column[sources[i]]);
      }
    });
    workers.for_ranges(n, widest_lanes, [&](std::size_t begin, std::size_t end, int /*worker*/) {
      for (std::size_t i = begin; i < end; ++i) restore(i);
    });
  };
  if constexpr (plain<T> && sizeof(T) <= sizeof(*sources)) {
    if (last) {
      return reorder(
          [=](std::size_t i, const T& x) { std::memcpy(sources + i, &x, sizeof(T)); },
          [=](std::size_t i) { std::memcpy(static_cast<void*>(column + i), sources + i, sizeof(T)); });
    }
  }
  YOKE_DETAIL_UNSET std::optional<scratch<T>> storage;
  try {
    storage.emplace(n);
  } catch (const std::exception&) {
    return on_cpu::permute_in_place(column, n, sources);
  }
  T* moved = storage->row();
  reorder([=](std::size_t i, T& x) { moved[i] = std::move(x); },
          [=](std::size_t i) { column[i] = std::move(moved[i]); });
}

template <class Rows>
void permute_columns(team& workers, const Rows& rows, std::size_t n, std::uint64_t* sources) {
  std::size_t left = 0;
  detail::for_each_column(rows, [&](const auto* /*column*/) { ++left; });
  detail::for_each_column(rows,
                          [&](auto* column) { on_cpu::permute(workers, column, n, sources, --left == 0); });
}

/// Sorts numbers in their own order, and any `values` with them.
struct number_sort : assisting {
  template <class Crew, class Key, class Values>
  static void run(Crew crew, std::size_t n, Key* keys, const Values& values, const number_order& order) {
    const remedy needed = remedy_for_numbers(crew.workers, keys, n, order);
    if (needed == remedy::none) return;
    if (needed == remedy::reversing) {
      on_cpu::reverse_rows(crew.workers, n, keys);
      if constexpr (present<Values>) on_cpu::reverse_rows(crew.workers, n, values);
    } else if constexpr (present<Values>) {
      YOKE_DETAIL_UNSET const scratch<std::uint64_t> sources(n);
      void* column = nullptr;
      std::size_t bytes = 0;
      if constexpr (same_plain_memory<Values, Values>) {
        column = values;
        bytes = sizeof(*values);
      }
      if (sort_numbers_with(crew.workers, keys, n, order, column, bytes, sources.row())) return;
      on_cpu::permute_columns(crew.workers, values, n, sources.row());
    } else {
      sort_numbers(crew.workers, keys, n, order);
    }
  }

  template <class Values>
  static std::size_t assist(const join_step& step, const void* keys, const Values& /*values*/,
                            const number_order& order) {
    find_buckets(step, keys, order);
    return 0;
  }
};

/// A stable merge sort of plain elements, back and forth between `rows` and one copy. Whatever `less` does,
/// throwing included, `rows` ends with every element.
template <class T, class Rows, class Less>
class merge_sorter {
 public:
  merge_sorter(team& workers, const Rows& rows, std::size_t n, const Less& less)
      : workers_(workers), rows_(rows), n_(n), less_(less), copy_(n) {}

  void sort() {
    // Blocks are sorted each by one thread, in its cache; then all threads share each level of merges.
    std::size_t block = 4;
    while (block < n_ && (block * sizeof(T) < cached_bytes) && n_ / block > 2 * threads() - 2) block *= 4;
    workers_.for_ranges_of(block, n_, [&](std::size_t begin, std::size_t end, int /*worker*/) {
      team alone;
      sort_fours(begin, end);
      merge_levels(alone, begin, end, 4);
    });
    merge_levels(workers_, 0, n_, block);
  }

 private:
  static constexpr std::size_t cached_bytes = std::size_t{128} << 10;

  [[nodiscard]] std::size_t threads() const { return static_cast<std::size_t>(workers_.threads); }

  /// Five comparisons and no branch sort each four in place; they give a permutation whatever they say. Any
  /// that are left over are sorted by insertion.
  void sort_fours(std::size_t at, std::size_t end) const {
    const Rows rows = rows_;
    const Less less = less_;
    const auto before = [&](std::size_t i, std::size_t j)
                            YOKE_DETAIL_FLAT { return on_cpu::as_mask(less(rows[i], rows[j])); };
    for (; at + 4 <= end; at += 4) {
      const std::size_t low = before(at + 1, at) & 1;
      const std::size_t high = before(at + 3, at + 2) & 1;
      const std::size_t a = at + low, b = at + 1 - low, c = at + 2 + high, d = at + 3 - high;
      const std::size_t c_first = before(c, a);
      const std::size_t b_last = before(d, b);
      const std::size_t left = choose(choose(b, c, b_last), a, c_first);
      const std::size_t right = choose(choose(c, b, c_first), d, b_last);
      const std::size_t swapped = before(right, left);
      const T sorted[] = {rows[choose(a, c, c_first)], rows[choose(left, right, swapped)],
                          rows[choose(right, left, swapped)], rows[choose(d, b, b_last)]};
      for (std::size_t k = 0; k < 4; ++k) detail::store(rows, at + k, sorted[k]);
    }
    for (std::size_t next = at + 1; next < end; ++next) {
      for (std::size_t i = next; i > at && less(rows[i], rows[i - 1]); --i) on_cpu::swap_rows(rows, i, i - 1);
    }
  }

  /// Two levels at a time, so that the elements end where they began.
  void merge_levels(team& with, std::size_t begin, std::size_t end, std::size_t width) const {
    T* const copy = copy_.row();
    for (; width < end - begin; width *= 4) {
      merge_level(with, rows_, copy, begin, end, width);
      try {
        merge_level(with, copy, rows_, begin, end, 2 * width);
      } catch (...) {
        for (std::size_t i = begin; i < end; ++i) rows_[i] = copy[i];
        throw;
      }
    }
  }

  template <class From, class To>
  void merge_level(team& with, const From& from, const To& to, std::size_t begin, std::size_t end,
                   std::size_t width) const {
    const std::size_t pairs = divide_up(end - begin, 2 * width);
    const std::size_t parts = with.threads == 1 ? 1 : divide_up(4 * threads(), pairs);
    const auto runs = [&](std::size_t pair) {
      const std::size_t first = begin + pair * 2 * width;
      const std::size_t middle = std::min(end, first + width);
      return std::pair{run_of<From>{from, first, middle},
                       run_of<From>{from, middle, std::min(end, middle + width)}};
    };
    if (parts == 1) {
      return with.run(pairs, team::order::any, [&](std::size_t pair, int /*worker*/) {
        const auto [a, b] = runs(pair);
        on_cpu::merge_pair(a, b, to, a.begin, less_);
      });
    }
    // Each cut is searched for after the one before, so that even a `less` that is no order cuts a
    // permutation.
    YOKE_DETAIL_UNSET const scratch<std::pair<run_of<From>, run_of<From>>> cuts(pairs * parts);
    for (std::size_t k = 0; k < pairs * parts; k += parts) {
      auto [a, b] = runs(k / parts);
      for (std::size_t part = 0; part < parts; ++part) {
        const std::size_t count = (a.end - a.begin + b.end - b.begin) / (parts - part);
        const std::size_t taken = detail::merge_split(a, b, count, less_);
        cuts.row()[k + part] = {{from, a.begin, a.begin + taken}, {from, b.begin, b.begin + count - taken}};
        a.begin += taken;
        b.begin += count - taken;
      }
    }
    with.run(pairs * parts, team::order::any, [&](std::size_t k, int /*worker*/) {
      const auto& [a, b] = cuts.row()[k];
      const std::size_t at = a.begin + (b.begin - runs(k / parts).second.begin);
      on_cpu::merge_pair(a, b, to, at, less_);
    });
  }

  team& workers_;
  Rows rows_;
  std::size_t n_;
  Less less_;
  scratch<T> copy_;
};

/// Sorts any elements stably; for `ByKey`, they are (key, value) tuples and `less` compares keys.
template <class T, bool ByKey>
struct comparison_sort : assisting {
  template <class Crew, class Rows, class Less>
  static void run(Crew crew, std::size_t n, const Rows& rows, const Less& less) {
    const auto order = detail::sort_order<ByKey>(less);
    const auto descends = [rows, order](std::size_t i)
                              YOKE_DETAIL_FLAT { return order(rows[i + 1], rows[i]); };
    const remedy needed = on_cpu::remedy_for(crew, n, descends);
    if (needed == remedy::none) return;
    if (needed == remedy::reversing) return on_cpu::reverse_rows(crew.workers, n, rows);
    if constexpr (plain<T>) {
      merge_sorter<T, Rows, decltype(order)>(crew.workers, rows, n, order).sort();
    } else {
      // Elements that are costly to move are moved once, after every comparison is made.
      YOKE_DETAIL_UNSET const scratch<std::uint64_t> sources(n);
      for (std::size_t i = 0; i < n; ++i) sources.row()[i] = i;
      const auto by_row = [&](std::uint64_t a, std::uint64_t b) { return order(rows[a], rows[b]); };
      merge_sorter<std::uint64_t, std::uint64_t*, decltype(by_row)>(crew.workers, sources.row(), n, by_row)
          .sort();
      on_cpu::permute_columns(crew.workers, rows, n, sources.row());
    }
  }

  template <class Rows, class Less>
  static std::size_t assist(const join_step& step, const Rows& rows, const Less& less) {
    const auto order = detail::sort_order<ByKey>(less);
    for (std::size_t i = step.begin; i < step.end; ++i) {
      // Among one more place than there are splitters, with no branch on what a comparison says.
      std::size_t low = 0;
      for (std::size_t left = step.splitter_count + 1; left > 1; left -= left / 2) {
        const std::size_t splitter = step.splitters[low + left / 2 - 1];
        const bool swapped = order(rows[std::max(i, splitter)], rows[std::min(i, splitter)]);
        low += swapped != (splitter < i) ? left / 2 : 0;
      }
      static_cast<std::uint8_t*>(step.data)[i - step.begin] = static_cast<std::uint8_t>(low);
    }
    return 0;
  }
};

}  // namespace on_cpu
}  // namespace yoke::detail
