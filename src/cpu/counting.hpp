// A stable counting sort's places, for keys of few kinds.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "yoke/cpu/scratch.hpp"

namespace yoke::detail {

/// `kind_of(i)`, which is below `kinds`, orders the `n` indices.
template <class KindOf>
class counted {
 public:
  counted(team& workers, std::size_t n, std::size_t kinds, const KindOf& kind_of)
      : workers_(workers),
        n_(n),
        kinds_(kinds),
        kind_of_(kind_of),
        length_(std::max(divide_up(n, static_cast<std::size_t>(workers.threads)), 4 * kinds)),
        ranges_(static_cast<int>(divide_up(n, length_))),
        places_(kinds + 1, ranges_ + 1) {
    for_ranges([kinds, kind_of](std::size_t begin, std::size_t end, std::size_t* counts) {
      std::fill_n(counts, kinds, 0);
      const KindOf own = kind_of;
      for (std::size_t i = begin; i < end; ++i) ++counts[own(i)];
    });
    std::size_t* const first = places_.row();
    std::size_t* const last = starts();
    const auto stride = places_.row(1) - first;
    for (std::size_t kind = 0, total = 0; kind < kinds; ++kind) {
      last[kind] = total;
      std::size_t* row = first;
      do {
        const std::size_t count = std::exchange(row[kind], total);
        total += count;
      } while ((row += stride) != last);
    }
    last[kinds] = n;
  }

  /// Calls `put(place, i)` for each index. Only once.
  template <class Put>
  void scatter(const Put& put) const {
    for_ranges([&put, this](std::size_t begin, std::size_t end, std::size_t* next) {
      const KindOf kind_of = kind_of_;
      const Put own = put;
      for (std::size_t i = begin; i < end; ++i) own(next[kind_of(i)]++, i);
    });
  }

  /// Writes `key_of(kind)` to the places of each kind. A `Key` is unsigned, and holds any kind.
  template <class Key, class KeyOf>
  void fill(Key* keys, const KeyOf key_of) const {
    const std::size_t* const first = starts();
    if (n_ < 32 * kinds_) {
      // A core would mispredict the end of each short run, so each kind marks its start, and is carried on.
      const std::size_t n = n_;
      std::fill_n(keys, n, Key{0});
      for (std::size_t kind = 0; first[kind] != n; ++kind) keys[first[kind]] = static_cast<Key>(kind);
      Key kind = 0;
      for (std::size_t i = 0; i < n; ++i) keys[i] = key_of(kind = std::max(kind, keys[i]));
      return;
    }
    workers_.for_ranges(n_, widest_lanes, [&](std::size_t begin, std::size_t end, int /*worker*/) {
      for (std::size_t kind = 0; kind < kinds_; ++kind) {
        std::fill(keys + std::clamp(first[kind], begin, end), keys + std::clamp(first[kind + 1], begin, end),
                  key_of(kind));
      }
    });
  }

 private:
  [[nodiscard]] std::size_t* starts() const { return places_.row(ranges_); }

  template <class F>
  void for_ranges(const F& f) const {
    workers_.for_ranges_of(length_, n_, [&](std::size_t begin, std::size_t end, int /*worker*/) {
      f(begin, end, places_.row(static_cast<int>(begin / length_)));
    });
  }

  team& workers_;
  std::size_t n_;
  std::size_t kinds_;
  KindOf kind_of_;
  std::size_t length_;
  int ranges_;
  scratch<std::size_t> places_;  ///< A row for each range, and one for the kinds' starts.
};

}  // namespace yoke::detail
