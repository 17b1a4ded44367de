#pragma once

#include <cstdint>
#include <type_traits>

#include "yoke/detail/config.hpp"

namespace yoke {

/// Random numbers for use inside functions, with the same bits on every device: Philox4x32-10 (Salmon,
/// Moraes, Dror and Shaw, 2011), keyed by the seed. Streams are independent and cost nothing to start; give
/// each element its own.
class random {
 public:
  using result_type = std::uint32_t;

  /// Starts after `4 * block` draws.
  YOKE_DETAIL_INLINE random(std::uint64_t seed, std::uint64_t stream, std::uint64_t block = 0)
      : seed_(seed), stream_(stream), drawn_(4 * block) {}

  YOKE_DETAIL_INLINE static constexpr result_type min() { return 0; }
  YOKE_DETAIL_INLINE static constexpr result_type max() { return 0xFFFFFFFF; }

  /// 32 random bits.
  YOKE_DETAIL_INLINE result_type operator()() {
    if (drawn_ % 4 == 0) refill();
    ++drawn_;
    const result_type word = a_;
    a_ = b_;  // Shifting rather than indexing keeps the block in registers.
    b_ = c_;
    c_ = d_;
    return word;
  }

  /// A number in [0, 1), from 24 bits for a float and 53 for a double.
  template <class T = float>
    requires std::is_same_v<T, float> || std::is_same_v<T, double>
  YOKE_DETAIL_INLINE T uniform() {
    const result_type high = (*this)();
    if constexpr (std::is_same_v<T, float>) {
      return static_cast<float>(static_cast<std::int32_t>(high >> 8)) * 0x1p-24F;
    } else {
      return static_cast<double>(static_cast<std::int64_t>(join(high, (*this)()) >> 11)) * 0x1p-53;
    }
  }

  /// An integer in [0, n), from 64 bits, so with a bias under 2^-32.
  YOKE_DETAIL_INLINE result_type below(result_type n) {
    const std::uint64_t high = std::uint64_t{(*this)()} * n;
    return upper(high + upper(std::uint64_t{(*this)()} * n));
  }

 private:
  YOKE_DETAIL_INLINE static std::uint64_t join(result_type high, result_type low) {
    return std::uint64_t{high} << 32 | low;
  }
  YOKE_DETAIL_INLINE static result_type upper(std::uint64_t x) { return static_cast<result_type>(x >> 32); }
  YOKE_DETAIL_INLINE static result_type lower(std::uint64_t x) { return static_cast<result_type>(x); }

  YOKE_DETAIL_INLINE static std::uint64_t product(result_type a, result_type b) {
#ifdef __CUDA_ARCH__
    return join(__umulhi(a, b), a * b);  // Written in 64 bits, it costs nvcc twice the instructions.
#else
    return std::uint64_t{a} * b;
#endif
  }

  template <result_type Round = 0>
  YOKE_DETAIL_INLINE void mix() {
    const std::uint64_t first = product(0xD2511F53, a_);
    const std::uint64_t second = product(0xCD9E8D57, c_);
    a_ = upper(second) ^ b_ ^ (lower(seed_) + Round * 0x9E3779B9U);
    b_ = lower(second);
    c_ = upper(first) ^ d_ ^ (upper(seed_) + Round * 0xBB67AE85U);
    d_ = lower(first);
    if constexpr (Round < 9) mix<Round + 1>();
  }

  YOKE_DETAIL_INLINE void refill() {
    a_ = lower(drawn_ / 4);
    b_ = upper(drawn_ / 4);
    c_ = lower(stream_);
    d_ = upper(stream_);
    mix();
  }

  std::uint64_t seed_;
  std::uint64_t stream_;
  std::uint64_t drawn_;
  result_type a_ = 0, b_ = 0, c_ = 0, d_ = 0;
};

}  // namespace yoke
