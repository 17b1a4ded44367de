// Highway compiles this file once for each instruction set.
#include "cpu/vector_kernels.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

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
      for (size_t r = 0; r < registers; ++r) sum[r] = hn::Add(sum[r], hn::LoadU(d, in + row + first + r * lanes<T>));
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
  for (size_t at = 0; at < n; at += sum_tile) sums[at / sum_tile] = sum_one_tile(in + at, std::min(sum_tile, n - at));
}

/// Up to `word_bits` flags, the first in bit 0.
HWY_INLINE uint64_t flag_bits(const uint8_t* flags, size_t n) {
  const tag<uint8_t> d;
  uint64_t word = 0;
  size_t j = 0;
  for (; j + lanes<uint8_t> <= n; j += lanes<uint8_t>) {
    uint64_t bits = 0;
    hn::StoreMaskBits(d, hn::Ne(hn::LoadU(d, flags + j), hn::Zero(d)), reinterpret_cast<uint8_t*>(&bits));
    word |= bits << j;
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

template <class T, bool Restarts>
T running_sum_with(const T* in, const uint8_t* heads, size_t n, T base, T* out) {
  const tag<T> d;
  constexpr size_t steps = std::bit_width(lanes<T>) - 1;
  constexpr uint64_t first_lanes = ~uint64_t{0} / ((uint64_t{1} << lanes<T>) - 1);
  const auto last = lanes_from(d, 0);
  decltype(lanes_from(d, 0)) below[steps + 1];
  for (size_t s = 0; s < steps; ++s) below[s] = lanes_from(d, size_t{1} << s);

  auto carry = hn::Set(d, neutral<plus>(T{}));
  const size_t whole = n / lanes<T> * lanes<T>;
  for (size_t at = 0; at < whole; at += word_bits) {
    const size_t length = std::min(word_bits, whole - at);
    const uint64_t starts = Restarts ? flag_bits(heads + at, length) : 0;
    // At step s, the lanes whose run and vector reach back 2^s lanes.
    uint64_t reaches[steps + 1] = {~(starts | first_lanes)};
    for (size_t s = 0; s < steps; ++s) reaches[s + 1] = reaches[s] & reaches[s] << (size_t{1} << s);
    for (size_t j = 0; j < length; j += lanes<T>) {
      auto v = hn::LoadU(d, in + at + j);
#pragma GCC unroll 4
      for (size_t s = 0; s < steps; ++s) {
        const auto adds = mask_of(d, reaches[s] >> (Restarts ? j : 0));
        v = hn::IfThenElse(adds, hn::Add(v, hn::TableLookupLanes(v, below[s])), v);
      }
      if constexpr (Restarts) {
        v = hn::IfThenElse(mask_of(d, ((starts >> j) - 1) & ~(starts >> j)), hn::Add(carry, v), v);
        carry = hn::TableLookupLanes(v, last);
      } else {
        const auto total = hn::TableLookupLanes(v, last);
        v = hn::Add(carry, v);
        carry = hn::Add(carry, total);
      }
      hn::StoreU(hn::Add(hn::Set(d, base), v), d, out + at + j);
    }
  }
  T total = hn::GetLane(carry);
  for (size_t j = whole; j < n; ++j) {
    total = Restarts && heads[j] != 0 ? in[j] : total + in[j];
    out[j] = base + total;
  }
  return total;
}

template <class T>
T running_sum(const T* in, const uint8_t* heads, size_t n, T base, T* out) {
  return heads == nullptr ? running_sum_with<T, false>(in, heads, n, base, out)
                          : running_sum_with<T, true>(in, heads, n, base, out);
}

template <class T>
size_t compress(const void* from, const uint8_t* flags, size_t n, void* to) {
  constexpr size_t block = 16 * word_bits;
  const auto* in = static_cast<const T*>(from);
  auto* out = static_cast<T*>(to);
  for (size_t at = 0; at < n; at += block) {
    const size_t length = std::min(block, n - at);
    uint64_t words[block / word_bits];
    const T* stop = out;
    for (size_t j = 0; j < length; j += word_bits) {
      words[j / word_bits] = flag_bits(flags + at + j, std::min(word_bits, length - j));
      stop += hwy::PopCount(words[j / word_bits]);
    }
    for (size_t j = 0; j < length; j += word_bits) {
      uint64_t word = words[j / word_bits];
      if constexpr (sizeof(T) >= 4 && lanes<T> >= 4) {
        // Whole vectors are stored only while later elements are sure to cover what they spill.
        const tag<T> d;
        constexpr uint64_t vector_bits = (uint64_t{1} << lanes<T>) - 1;
        for (size_t k = 0; k < word_bits && out + lanes<T> <= stop; k += lanes<T>) {
          const uint64_t kept = word >> k & vector_bits;
          hn::StoreU(hn::Compress(hn::LoadU(d, in + at + j + k), mask_of(d, kept)), d, out);
          out += hwy::PopCount(kept);
          word &= ~(vector_bits << k);
        }
      }
      for (; word != 0; word &= word - 1) std::memmove(out++, in + at + j + std::countr_zero(word), sizeof(T));
    }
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
    hn::StoreU(hn::Compress(v, is_low), d, low + count);
    hn::StoreU(hn::Compress(v, hn::Not(is_low)), d, high + (j - count));
    count += hn::CountTrue(d, is_low);
  }
  for (; j < n; ++j) {
    low[count] = high[j - count] = in[j];
    count += in[j] < pivot ? 1 : 0;
  }
  return count;
}

void stream_copy(void* to, const void* from, size_t bytes) {
  const tag<uint64_t> d;
  auto* out = static_cast<uint8_t*>(to);
  const auto* in = static_cast<const uint8_t*>(from);
  size_t at = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line);
  if (at != 0) std::memcpy(out, in, at);
  for (; at + line <= bytes; at += line) {
    for (size_t j = at; j < at + line; j += lanes<uint64_t> * sizeof(uint64_t)) {
      hn::Stream(hn::LoadU(d, reinterpret_cast<const uint64_t*>(in + j)), d, reinterpret_cast<uint64_t*>(out + j));
    }
  }
  if (at != bytes) std::memcpy(out + at, in + at, bytes - at);
}

}  // namespace

const vector_kernels& table() {
  static const vector_kernels kernels{
      HWY_TARGET == HWY_AVX3 ? "AVX-512" : HWY_TARGET == HWY_AVX2 ? "AVX2" : HWY_ARCH_X86 ? "SSE2" : hwy::TargetName(HWY_TARGET),
      {sum_tiles<float>, sum_tiles<double>},
      {running_sum<float>, running_sum<double>, running_sum<std::uint32_t>, running_sum<uint64_t>},
      {compress<uint8_t>, compress<std::uint16_t>, compress<std::uint32_t>, compress<uint64_t>},
      {split<std::uint16_t>, split<std::uint32_t>, split<uint64_t>},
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
