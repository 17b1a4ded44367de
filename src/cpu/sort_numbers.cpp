// Sorts of numbers, as sorts of unsigned integers.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "cpu/counting.hpp"
#include "cpu/sort_unsigned.hpp"
#include "yoke/cpu/sort.hpp"

namespace yoke::detail {
namespace {

using std::size_t;
using std::uint64_t;

/// A one-to-one map from a number's bits to an unsigned integer in the wanted order. It agrees with
/// `stable_rank`, but for the two zeros and the NaNs, which it keeps apart.
template <class T>
class key_code {
 public:
  using bits = unsigned_of_size<sizeof(T)>;

  explicit key_code(bool descending)
      : flip_(floating ? (descending ? sign : 0)
                       : static_cast<bits>((descending ? ~bits{0} : 0) ^ (std::is_signed_v<T> ? sign : 0))) {}

  [[nodiscard]] bool changes_nothing() const { return !floating && flip_ == 0; }

  [[nodiscard]] bits encode(bits x) const {
    x ^= flip_;
    if constexpr (floating)
      x = (x ^ ((x & sign) != 0 ? ~bits{0} : sign)) - negative_nans;  // These wrap to the top.
    return x;
  }

  [[nodiscard]] bits decode(bits x) const {
    if constexpr (floating) {
      x += negative_nans;
      x ^= (x & sign) != 0 ? sign : ~bits{0};
    }
    return x ^ flip_;
  }

  /// Whether a stable sort counts it as equal to keys with other bits: -0.0 or a NaN.
  static bool ambiguous([[maybe_unused]] bits x) {
    if constexpr (floating) {
      return x == sign || (x & ~sign) > bits_as<bits>(highest<T>);
    } else {
      return false;
    }
  }

 private:
  static constexpr bool floating = std::is_floating_point_v<T>;
  static constexpr bits sign = bits{1} << (8 * sizeof(T) - 1);
  static constexpr bits negative_nans = floating ? (bits{1} << (std::numeric_limits<T>::digits - 1)) - 1 : 0;

  bits flip_;
};

/// `body(i)` for each index, on all threads and with vectors.
template <class Body>
void for_indices(team& workers, size_t n, const Body& body) {
  workers.for_ranges(n, widest_lanes,
                     [&](size_t begin, size_t end, int /*worker*/) { crew<true>::loop(begin, end, body); });
}

/// The bitwise or of `body(i)` over all indices.
template <class Bits, class Body>
Bits or_over(team& workers, size_t n, const Body& body) {
  std::atomic<Bits> all{0};
  workers.for_ranges(n, widest_lanes, [&](size_t begin, size_t end, int /*worker*/) {
    all |= crew<true>::fold(begin, end, Bits{0},
                            [body](Bits so_far, size_t i) { return static_cast<Bits>(so_far | body(i)); });
  });
  return all;
}

template <class T, class Bits>
bool any_ambiguous(team& workers, const Bits* keys, size_t n) {
  return std::is_floating_point_v<T> &&
         or_over<Bits>(workers, n, [keys](size_t i) { return Bits{key_code<T>::ambiguous(keys[i])}; }) != 0;
}

template <class T, class Bits = typename key_code<T>::bits>
void sort_as(team& workers, Bits* keys, size_t n, const number_order& order) {
  // Keys alone show stability only in their zeros and NaNs, so those are set aside in their order, and put
  // back.
  std::vector<Bits> zeros;
  std::vector<Bits> nans;
  if (order.stable && any_ambiguous<T>(workers, keys, n)) {
    for (size_t i = 0; i < n; ++i) {
      const T key = bits_as<T>(keys[i]);
      if (key == 0) zeros.push_back(keys[i]);
      if (is_nan(key)) nans.push_back(keys[i]);
    }
  }
  const key_code<T> code(order.descending);
  const auto decode = [&] {
    if (!code.changes_nothing()) for_indices(workers, n, [=](size_t i) { keys[i] = code.decode(keys[i]); });
  };
  if (!code.changes_nothing()) for_indices(workers, n, [=](size_t i) { keys[i] = code.encode(keys[i]); });
  try {
    sort_unsigned(workers, keys, n);
  } catch (...) {
    decode();
    throw;
  }
  decode();
  if (!zeros.empty()) {
    std::copy(zeros.begin(), zeros.end(),
              std::find_if(keys, keys + n, [](Bits key) { return bits_as<T>(key) == 0; }));
  }
  std::copy_backward(nans.begin(), nans.end(), keys + n);
}

/// Sorts words of (leading bits of a key's rank, its index). The index makes that stable.
template <class T, class Bits = typename key_code<T>::bits>
class ranked_sort {
 public:
  ranked_sort(team& workers, Bits* keys, size_t n, bool descending, uint64_t* words)
      : keys_(keys),
        n_(n),
        descending_(descending),
        words_(words),
        index_bits_(static_cast<int>(std::bit_width(n - 1))),
        varying_(varying_bits(workers)) {}

  [[nodiscard]] auto count_kinds(team& workers) const {
    const size_t kinds = size_t{1} << varying_;
    return counted(workers, n_, kinds, [*this, kinds](size_t i) { return rank(i) & (kinds - 1); });
  }

  /// If the keys, which are integers, are of few kinds, sorts them and `values` in one pass, with the words
  /// as scratch.
  template <class Value>
  bool sort_with(team& workers, std::byte* values) const {
    if (!has_few_kinds()) return false;
    auto* const moved = reinterpret_cast<Value*>(words_);
    const auto places = count_kinds(workers);
    places.scatter([moved, values](size_t place, size_t i) {
      std::memcpy(moved + place, values + i * sizeof(Value), sizeof(Value));
    });
    const Bits common = rank(0) >> varying_ << varying_;
    places.fill(keys_, [*this, common](size_t kind) { return key_of(static_cast<Bits>(common | kind)); });
    on_cpu::map::run(crew<true>{workers}, n_ * sizeof(Value), reinterpret_cast<std::byte*>(moved), values);
    return true;
  }

  void sort(team& workers) const {
    const int dropped = std::max(0, varying_ + index_bits_ - 64);
    if (has_few_kinds()) {
      count_kinds(workers).scatter([*this](size_t place, size_t i) { words_[place] = word(i, 0); });
    } else {
      for_indices(workers, n_, [*this, dropped](size_t i) { words_[i] = word(i, dropped); });
      sort_unsigned(workers, words_, n_);
    }
    if (dropped != 0) settle_ties(workers, dropped);
    if (sizeof(T) < sizeof(uint64_t) && dropped == 0 && index_bits_ <= 32 &&
        !any_ambiguous<T>(workers, keys_, n_)) {
      // The words hold the whole keys, which saves a pass of random reads.
      for_indices(workers, n_, [*this](size_t i) {
        keys_[i] = key_of(static_cast<Bits>(words_[i] >> index_bits_));
        words_[i] &= index_mask();
      });
    } else {
      for_indices(workers, n_, [*this](size_t i) { words_[i] &= index_mask(); });
      on_cpu::permute(workers, keys_, n_, words_, false);
    }
  }

 private:
  /// Each thread writes to as many places at once as there are different keys, which its cache must hold.
  static constexpr int most_counted_bits = 11;

  [[nodiscard]] Bits rank(size_t i) const { return stable_rank(bits_as<T>(keys_[i]), descending_); }
  [[nodiscard]] uint64_t index_mask() const { return (uint64_t{1} << index_bits_) - 1; }
  /// Leading bits that shift out are the same in all the keys being sorted.
  [[nodiscard]] uint64_t word(size_t i, int dropped) const {
    return uint64_t{rank(i)} >> dropped << index_bits_ | i;
  }

  /// The inverse of `rank`, for keys that are not ambiguous.
  [[nodiscard]] Bits key_of(Bits ranked) const {
    if constexpr (std::is_floating_point_v<T>) {
      constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
      const Bits size = ranked < sign ? sign - ranked : ranked - sign;
      return size | (size != 0 && (ranked < sign) != descending_ ? sign : 0);
    } else {
      return key_code<T>(descending_).decode(ranked);
    }
  }

  [[nodiscard]] int varying_bits(team& workers) const {
    constexpr int width = 8 * sizeof(T);
    const Bits first = rank(0);
    const bool spread = static_cast<uint64_t>(first ^ rank(n_ / 2)) >> most_counted_bits != 0;
    if (spread && width + index_bits_ <= 64) return width;
    return static_cast<int>(
        std::bit_width(or_over<Bits>(workers, n_, [*this, first](size_t i) { return rank(i) ^ first; })));
  }

  [[nodiscard]] bool has_few_kinds() const {
    return varying_ <= most_counted_bits && 4 * n_ >> varying_ != 0 && n_ >= widest_lanes;
  }

  /// Orders each run of words that are equal but for their index by the next of the `dropped` bits.
  void settle_ties(team& workers, int dropped) const {
    const size_t length = workers.range_length(n_, widest_lanes);
    std::vector<size_t> cuts{0};
    while (cuts.back() < n_) cuts.push_back(run_end(std::min(n_, cuts.back() + length) - 1, n_));
    // A run that is longer than a range is left for all threads.
    std::vector<std::pair<size_t, size_t>> long_runs(cuts.size());
    workers.run(cuts.size() - 1, team::order::any, [&](size_t k, int /*worker*/) {
      team alone;
      for_runs(cuts[k], cuts[k + 1], [&](size_t begin, size_t end) {
        if (end - begin > length) {
          long_runs[k] = {begin, end};
        } else {
          settle_run(alone, begin, end, dropped);
        }
      });
    });
    for (const auto& [begin, end] : long_runs) settle_run(workers, begin, end, dropped);
  }

  // NOLINTNEXTLINE(misc-no-recursion): each level takes at least 16 more bits of 64
  void settle_run(team& workers, size_t begin, size_t end, int dropped) const {
    const int left = std::max(0, dropped + index_bits_ - 64);
    const Bits leader = rank(words_[begin] & index_mask());
    if (std::all_of(words_ + begin + 1, words_ + end,
                    [&](uint64_t each) { return rank(each & index_mask()) == leader; }))
      return;
    for_indices(workers, end - begin, [*this, begin, left](size_t j) {
      words_[begin + j] = word(words_[begin + j] & index_mask(), left);
    });
    sort_unsigned(workers, words_ + begin, end - begin);
    if (left != 0)
      for_runs(begin, end, [&](size_t first, size_t last) { settle_run(workers, first, last, left); });
  }

  [[nodiscard]] size_t run_end(size_t at, size_t limit) const {
    size_t end = at + 1;
    while (end < limit && (words_[end] ^ words_[at]) <= index_mask()) ++end;
    return end;
  }

  template <class F>
  void for_runs(size_t begin, size_t limit, const F& f) const {  // NOLINT(misc-no-recursion): see settle_run
    for (size_t end = 0; begin < limit; begin = end) {
      end = run_end(begin, limit);
      if (end - begin > 1) f(begin, end);
    }
  }

  Bits* keys_;
  size_t n_;
  bool descending_;
  uint64_t* words_;
  int index_bits_;
  int varying_;  ///< The keys' ranks differ only in this many last bits.
};

/// Counts, with vectors, the splitters that each key comes after.
template <class T>
void find_buckets_as(const join_step& step, const T* keys, bool descending) {
  using rank = unsigned_of_size<sizeof(T)>;
  constexpr size_t block = 1024;
  alignas(64) rank storage[2][block];
  rank* const ranks = storage[0];
  rank* const counts = storage[1];
  for (size_t at = step.begin; at < step.end; at += block) {
    const size_t length = std::min(block, step.end - at);
    crew<true>::loop(0, length, [=](size_t j) {
      ranks[j] = stable_rank(keys[at + j], descending);
      counts[j] = 0;
    });
    for (const size_t splitter : std::span(step.splitters, step.splitter_count)) {
      const rank limit = stable_rank(keys[splitter], descending);
      const size_t later = std::clamp(splitter + 1, at, at + length) - at;
      crew<true>::loop(0, later, [=](size_t j) { counts[j] += ranks[j] > limit ? 1 : 0; });
      crew<true>::loop(later, length, [=](size_t j) { counts[j] += ranks[j] >= limit ? 1 : 0; });
    }
    auto* const buckets = static_cast<std::uint8_t*>(step.data) + (at - step.begin);
    crew<true>::loop(0, length, [=](size_t j) { buckets[j] = static_cast<std::uint8_t>(counts[j]); });
  }
}

}  // namespace

void find_buckets(const join_step& step, const void* keys, const number_order& order) {
  with_number(order.type, [&]<class T>(T /*zero*/) {
    find_buckets_as(step, static_cast<const T*>(keys), order.descending);
  });
}

remedy remedy_for_numbers(team& workers, const void* keys, size_t n, const number_order& order) {
  return with_number(order.type, [&]<class T>(T /*zero*/) {
    const auto descends = [at = static_cast<const T*>(keys), descending = order.descending](size_t i) {
      return stable_rank(at[i + 1], descending) < stable_rank(at[i], descending);
    };
    return on_cpu::remedy_for(crew<true>{workers}, n, descends);
  });
}

void sort_numbers(team& workers, void* keys, size_t n, const number_order& order) {
  with_number(order.type, [&]<class T>(T /*zero*/) {
    sort_as<T>(workers, static_cast<typename key_code<T>::bits*>(keys), n, order);
  });
}

bool sort_numbers_with(team& workers, void* keys, size_t n, const number_order& order, void* values,
                       size_t value_bytes, uint64_t* sources) {
  return with_number(order.type, [&]<class T>(T /*zero*/) {
    const ranked_sort<T> ranked(workers, static_cast<typename key_code<T>::bits*>(keys), n, order.descending,
                                sources);
    auto* const column = static_cast<std::byte*>(values);
    if constexpr (std::is_integral_v<T>) {
      if (value_bytes == 4 && ranked.template sort_with<std::uint32_t>(workers, column)) return true;
      if (value_bytes == 8 && ranked.template sort_with<uint64_t>(workers, column)) return true;
    }
    ranked.sort(workers);
    return false;
  });
}

}  // namespace yoke::detail
