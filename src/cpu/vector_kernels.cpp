// Highway compiles this file once for each instruction set.
#include "cpu/vector_kernels.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "system/settings.hpp"
#include "yoke/cpu/loop.hpp"
#include "yoke/cpu/primitives.hpp"
#include "yoke/detail/fold.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/vector_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace yoke::detail::HWY_NAMESPACE {
#if HWY_TARGET == HWY_STATIC_TARGET || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using std::uint64_t;
using std::uint8_t;

constexpr size_t line = 64;
/// Flags are handled as words of this many bits.
constexpr size_t word_bits = 64;

template <class T>
using tag = hn::CappedTag<T, line / sizeof(T)>;
template <class T>
constexpr size_t lanes = hn::MaxLanes(tag<T>{});

/// Adds the upper half of `2 * Half` lanes to the lower, and so on down to one.
template <size_t Half, class T>
HWY_INLINE T halve(T* lane) {
  const hn::CappedTag<T, std::min(Half, lanes<T>)> d;
  for (size_t j = 0; j < Half; j += hn::MaxLanes(d)) {
    hn::Store(hn::Add(hn::Load(d, lane + j), hn::Load(d, lane + Half + j)), d, lane + j);
  }
  if constexpr (Half == 1) {
    return lane[0];
  } else {
    return halve<Half / 2>(lane);
  }
}

/// The same for up to 16 elements, in registers: the lanes from `First` in steps of `Step`.
template <size_t First, size_t Step, class T>
HWY_INLINE T sum_few(const T* in, size_t n) {
  if constexpr (Step == 16) {
    return First < n ? in[First] : neutral<plus>(T{});
  } else {
    return sum_few<First, 2 * Step>(in, n) + sum_few<First + Step, 2 * Step>(in, n);
  }
}

template <class T>
HWY_INLINE T sum_one_tile(const T* in, size_t n) {
  const tag<T> d;
  constexpr size_t registers = std::min<size_t>(sum_lanes / lanes<T>, HWY_TARGET == HWY_AVX3 ? 16 : 8);
  const size_t whole = n / sum_lanes * sum_lanes;
  alignas(line) T lane[sum_lanes];
  for (size_t first = 0; first < sum_lanes; first += registers * lanes<T>) {
    hn::Vec<tag<T>> sum[registers];
    for (auto& v : sum) v = hn::Set(d, neutral<plus>(T{}));
    for (size_t row = 0; row < whole; row += sum_lanes) {
#pragma GCC unroll 16
      for (size_t r = 0; r < registers; ++r)
        sum[r] = hn::Add(sum[r], hn::LoadU(d, in + row + first + r * lanes<T>));
    }
#pragma GCC unroll 16
    for (size_t r = 0; r < registers; ++r) hn::Store(sum[r], d, lane + first + r * lanes<T>);
  }
  size_t j = 0;
  for (; whole + j + lanes<T> <= n; j += lanes<T>) {
    hn::Store(hn::Add(hn::Load(d, lane + j), hn::LoadU(d, in + whole + j)), d, lane + j);
  }
  for (; whole + j < n; ++j) lane[j] += in[whole + j];
  return halve<sum_lanes / 2>(lane);
}

template <class T>
void sum_tiles(const T* in, size_t n, T* sums) {
  if (n != 0 && n <= 16) {
    *sums = sum_few<0, 1>(in, n);
    return;
  }
  for (size_t at = 0; at < n; at += sum_tile)
    sums[at / sum_tile] = sum_one_tile(in + at, std::min(sum_tile, n - at));
}

template <class D>
HWY_INLINE uint64_t bits_of(D d, hn::Mask<D> mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

/// Up to `word_bits` flags, the first in bit 0.
HWY_INLINE uint64_t flag_bits(const uint8_t* flags, size_t n) {
  const tag<uint8_t> d;
  uint64_t word = 0;
  size_t j = 0;
  for (; j + lanes<uint8_t> <= n; j += lanes<uint8_t>) {
    word |= bits_of(d, hn::Ne(hn::LoadU(d, flags + j), hn::Zero(d))) << j;
  }
  for (; j + 8 <= n; j += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, flags + j, 8);
    word |=
        eight * 0x0102040810204080 >> 56 << j;  // The product gathers the bytes' low bits in its top byte.
  }
  for (; j < n; ++j) word |= uint64_t{flags[j]} << j;
  return word;
}

template <class D>
HWY_INLINE hn::Mask<D> mask_of(D d, uint64_t bits) {
  return hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits));
}

/// Each lane takes the one `by` below it, or else the first; for 0, the last.
template <class D>
HWY_INLINE auto lanes_from(D d, size_t by) {
  hwy::MakeSigned<hn::TFromD<D>> from[hn::MaxLanes(D{})];
  for (size_t j = 0; j < std::size(from); ++j) {
    from[j] = static_cast<int>(by == 0 ? std::size(from) - 1 : j - std::min(j, by));
  }
  return hn::SetTableIndices(d, from);
}

template <class T>
using vector_of = hn::Vec<tag<T>>;

// `running_sums` asks one of these where runs start, a stretch at a time, and gives it each sum.

/// Writes every sum, plus `base`.
template <class T, bool Restarts>
struct every_sum {
  static constexpr bool restarts = Restarts;
  static constexpr size_t looks_ahead = 0;
  const uint8_t* heads;
  T base;
  T* out;

  [[nodiscard]] HWY_INLINE uint64_t starts(size_t at, size_t count) const {
    return Restarts ? flag_bits(heads + at, count) : 0;
  }
  HWY_INLINE void put(size_t at, vector_of<T> sums) const {
    hn::StoreU(hn::Add(hn::Set(tag<T>{}, base), sums), tag<T>{}, out + at);
  }
  HWY_INLINE bool starts_one(size_t at) { return Restarts && heads[at] != 0; }
  HWY_INLINE void put_one(size_t at, T sum) const { out[at] = base + sum; }
};

/// Packs the key and the sum at the end of each run of equal keys.
template <class T>
struct run_sums {
  using key = hwy::MakeUnsigned<T>;
  static constexpr bool restarts = true;
  static constexpr size_t looks_ahead = 1;
  const key* keys;
  size_t n;
  key* out_keys;
  T* out;
  size_t count = 0;
  uint64_t ends = 0;   ///< Of the stretch, from the next vector on.
  uint64_t ended = 0;  ///< Whether the element before it ends a run.

  HWY_INLINE uint64_t starts(size_t at, size_t length) {
    const tag<key> d;
    ends = 0;
#pragma GCC unroll 4
    for (size_t j = 0; j < length; j += lanes<T>) {
      ends |= bits_of(d, hn::Ne(hn::LoadU(d, keys + at + j), hn::LoadU(d, keys + at + j + 1))) << j;
    }
    return ends << 1 | std::exchange(ended, ends >> (length - 1));
  }
  HWY_INLINE void put(size_t at, vector_of<T> sums) {
    const tag<key> d;
    const uint64_t own = ends & ((uint64_t{1} << lanes<T>)-1);
    const auto kept = mask_of(d, own);
    hn::StoreU(hn::Compress(hn::LoadU(d, keys + at), kept), d, out_keys + count);
    hn::StoreU(hn::Compress(sums, hn::RebindMask(tag<T>{}, kept)), tag<T>{}, out + count);
    count += hwy::PopCount(own);
    ends >>= lanes<T>;
  }
  HWY_INLINE bool starts_one(size_t /*at*/) { return ended != 0; }
  HWY_INLINE void put_one(size_t at, T sum) {
    ended = at + 1 == n || keys[at] != keys[at + 1] ? 1 : 0;
    out_keys[count] = keys[at];
    out[count] = sum;
    count += ended;
  }
};

template <class T, class Sums>
class running_sums {
  static constexpr size_t steps = std::bit_width(lanes<T>) - 1;

 public:
  HWY_INLINE explicit running_sums(Sums& sums) : sums_(sums) {
    for (size_t s = 0; s < steps; ++s) below_[s] = lanes_from(d, size_t{1} << s);
  }

  /// Returns the last sum.
  HWY_INLINE T run(const T* in, size_t n) {
    constexpr size_t together = 4;
    size_t at = 0;
    for (; at + together * lanes<T> + Sums::looks_ahead <= n; at += together * lanes<T>)
      add_vectors<together>(in, at);
    for (; at + lanes<T> + Sums::looks_ahead <= n; at += lanes<T>) add_vectors<1>(in, at);
    T total = hn::GetLane(carry_);
    for (; at < n; ++at) {
      total = sums_.starts_one(at) ? in[at] : total + in[at];
      sums_.put_one(at, total);
    }
    return total;
  }

 private:
  /// Takes `Count` vectors through each step together, since one vector's steps depend on each other.
  template <size_t Count>
  HWY_INLINE void add_vectors(const T* in, size_t at) {
    constexpr uint64_t first_lanes = ~uint64_t{0} / ((uint64_t{1} << lanes<T>)-1);
    const uint64_t starts = sums_.starts(at, Count * lanes<T>);
    vector_of<T> v[Count];
    for (size_t k = 0; k < Count; ++k) v[k] = hn::LoadU(d, in + at + k * lanes<T>);
    if (Sums::restarts && (~starts << (word_bits - Count * lanes<T>)) == 0) {
      // Each element is a run.
      for (size_t k = 0; k < Count; ++k) sums_.put(at + k * lanes<T>, v[k]);
      carry_ = hn::TableLookupLanes(v[Count - 1], last_);
      return;
    }
    // At step s, the lanes whose run and vector reach back 2^s lanes.
    uint64_t reach = ~(starts | first_lanes);
#pragma GCC unroll 4
    for (size_t s = 0; s < steps; ++s) {
#pragma GCC unroll 4
      for (size_t k = 0; k < Count; ++k) {
        const auto adds = mask_of(d, reach >> (Sums::restarts ? k * lanes<T> : 0));
        v[k] = hn::IfThenElse(adds, hn::Add(v[k], hn::TableLookupLanes(v[k], below_[s])), v[k]);
      }
      reach &= reach << (size_t{1} << s);
    }
#pragma GCC unroll 4
    for (size_t k = 0; k < Count; ++k) {
      if constexpr (Sums::restarts) {
        const uint64_t own = starts >> (k * lanes<T>);
        v[k] = hn::IfThenElse(mask_of(d, (own - 1) & ~own), hn::Add(carry_, v[k]), v[k]);
        carry_ = hn::TableLookupLanes(v[k], last_);
      } else {
        // Only one add stands between a carry and the next.
        const vector_of<T> total = hn::TableLookupLanes(v[k], last_);
        v[k] = hn::Add(carry_, v[k]);
        carry_ = hn::Add(carry_, total);
      }
      sums_.put(at + k * lanes<T>, v[k]);
    }
  }

  static constexpr tag<T> d{};
  Sums& sums_;
  vector_of<T> carry_ = hn::Set(d, neutral<plus>(T{}));
  decltype(lanes_from(d, 0)) last_ = lanes_from(d, 0);
  decltype(lanes_from(d, 0)) below_[steps + 1];
};

template <class T>
T running_sum(const T* in, const uint8_t* heads, size_t n, T base, T* out) {
  if (heads == nullptr) {
    every_sum<T, false> sums{heads, base, out};
    return running_sums<T, decltype(sums)>(sums).run(in, n);
  }
  every_sum<T, true> sums{heads, base, out};
  return running_sums<T, decltype(sums)>(sums).run(in, n);
}

template <class T>
size_t sum_runs(const void* keys, const T* in, size_t n, void* out_keys, T* out) {
  using key = hwy::MakeUnsigned<T>;
  run_sums<T> sums{static_cast<const key*>(keys), n, static_cast<key*>(out_keys), out};
  running_sums<T, run_sums<T>>(sums).run(in, n);
  return sums.count;
}

template <class T>
size_t compress(const void* from, const uint8_t* flags, size_t n, void* to) {
  const auto* in = static_cast<const T*>(from);
  auto* out = static_cast<T*>(to);
  for (size_t at = 0; at < n; at += word_bits) {
    const size_t length = std::min(word_bits, n - at);
    uint64_t word = flag_bits(flags + at, length);
    if (word == 0) continue;
    if (word == ~uint64_t{0}) {
      for (size_t j = 0; j < word_bits; j += lanes<T>, out += lanes<T>)
        hn::StoreU(hn::LoadU(tag<T>{}, in + at + j), tag<T>{}, out);
      continue;
    }
    size_t j = 0;
    if constexpr (sizeof(T) >= 4 && lanes<T> >= 4) {
      const tag<T> d;
#pragma GCC unroll 4
      for (; j + lanes<T> <= length; j += lanes<T>, word >>= lanes<T>) {
        const uint64_t kept = word & ((uint64_t{1} << lanes<T>)-1);
        hn::StoreU(hn::Compress(hn::LoadU(d, in + at + j), mask_of(d, kept)), d, out);
        out += hwy::PopCount(kept);
      }
    }
    for (; word != 0; word &= word - 1) std::memmove(out++, in + at + j + std::countr_zero(word), sizeof(T));
  }
  return static_cast<size_t>(out - static_cast<T*>(to));
}

template <class T>
size_t split(const T* in, size_t n, T pivot, T* low, T* high) {
  const tag<T> d;
  size_t count = 0;
  size_t j = 0;
  for (; j + lanes<T> <= n; j += lanes<T>) {
    const auto v = hn::LoadU(d, in + j);
    const auto is_low = hn::Lt(v, hn::Set(d, pivot));
    // Counted first: g++ 12 spills a widened mask without its upper half, and a sanitizer's calls force a
    // spill.
    size_t lows = hn::CountTrue(d, is_low);
    asm volatile("" : "+r"(lows));
    hn::StoreU(hn::Compress(v, is_low), d, low + count);
    hn::StoreU(hn::Compress(v, hn::Not(is_low)), d, high + (j - count));
    count += lows;
  }
  for (; j < n; ++j) {
    low[count] = high[j - count] = in[j];
    count += in[j] < pivot ? 1 : 0;
  }
  return count;
}

/// Counts the keys below each, with no branch. Equal keys land on one place, and the gaps after it are
/// filled.
template <class T>
bool sort_few(T* keys, size_t n) {
  const tag<T> d;
  constexpr size_t group = 4;
  constexpr size_t most = std::min<size_t>(16 * lanes<T>, 128);
  if (n > most) return false;
  alignas(line) T own[most];
  alignas(line) T place[most];
  std::fill(std::copy_n(keys, n, own), own + most, T{});
  for (size_t at = 0; at < n; at += group * lanes<T>) {
    hn::Vec<tag<T>> below[group];
    for (auto& count : below) count = hn::Zero(d);
    for (size_t j = 0; j < n; ++j) {
#pragma GCC unroll 4
      for (size_t g = 0; g < group; ++g) {
        const auto is_above = hn::Lt(hn::Set(d, own[j]), hn::Load(d, own + at + g * lanes<T>));
        below[g] = hn::IfThenElse(is_above, hn::Add(below[g], hn::Set(d, T{1})), below[g]);
      }
    }
    for (size_t g = 0; g < group; ++g) hn::Store(below[g], d, place + at + g * lanes<T>);
  }
  std::fill_n(keys, n, T{});
  for (size_t j = 0; j < n; ++j) keys[place[j]] = own[j];
  T last{};
  for (size_t j = 0; j < n; ++j) keys[j] = last = std::max(last, keys[j]);
  return true;
}

void stream_copy(void* to, const void* from, size_t bytes) {
  const tag<uint64_t> d;
  auto* out = static_cast<uint8_t*>(to);
  const auto* in = static_cast<const uint8_t*>(from);
  size_t at = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line);
  if (at != 0) std::memcpy(out, in, at);
  for (; at + line <= bytes; at += line) {
    for (size_t j = at; j < at + line; j += lanes<uint64_t> * sizeof(uint64_t)) {
      hn::Stream(hn::LoadU(d, reinterpret_cast<const uint64_t*>(in + j)), d,
                 reinterpret_cast<uint64_t*>(out + j));
    }
  }
  if (at != bytes) std::memcpy(out + at, in + at, bytes - at);
}

}  // namespace

const vector_kernels& table() {
  static const vector_kernels kernels{
      HWY_TARGET == HWY_AVX3   ? "AVX-512"
      : HWY_TARGET == HWY_AVX2 ? "AVX2"
      : HWY_ARCH_X86           ? "SSE2"
                               : hwy::TargetName(HWY_TARGET),
      {sum_tiles<float>, sum_tiles<double>},
      {running_sum<float>, running_sum<double>, running_sum<std::uint32_t>, running_sum<uint64_t>},
      {sum_runs<float>, sum_runs<double>, sum_runs<std::uint32_t>, sum_runs<uint64_t>},
      {compress<uint8_t>, compress<std::uint16_t>, compress<std::uint32_t>, compress<uint64_t>},
      {split<std::uint16_t>, split<std::uint32_t>, split<uint64_t>},
      {sort_few<std::uint16_t>, sort_few<std::uint32_t>, sort_few<uint64_t>},
      stream_copy};
  return kernels;
}

#endif
}  // namespace yoke::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::detail {

std::atomic<vector_set> vectors_in_use{vector_set::baseline};

namespace {

const vector_kernels& choose() {
  [[maybe_unused]] const int widest = current_settings().widest_vector;
  [[maybe_unused]] const auto supported = hwy::SupportedTargets();
#if HWY_TARGETS & HWY_AVX3
  if (widest >= 2 && (supported & HWY_AVX3) != 0) {
    vectors_in_use = vector_set::avx512;
    return N_AVX3::table();
  }
#endif
#if HWY_TARGETS & HWY_AVX2
  if (widest >= 1 && (supported & HWY_AVX2) != 0) {
    vectors_in_use = vector_set::avx2;
    return N_AVX2::table();
  }
#endif
  return HWY_STATIC_DISPATCH(table)();
}

}  // namespace

const vector_kernels& vector_kernels_in_use() {
  static const vector_kernels& chosen = choose();
  return chosen;
}

void end_streaming() { hwy::FlushStream(); }

}  // namespace yoke::detail
#endif
