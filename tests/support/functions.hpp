// Element types and functors that run on any device, and in the serial versions too.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <vector>
#include <yoke/yoke.hpp>

#include "data.hpp"
#include "fixtures.hpp"

namespace yoke_test {

/// The map x -> scale * x + shift modulo 2^32, with the shift in the high half. Every real scale is odd.
using affine = std::uint64_t;

inline constexpr affine some_affine = 0x1234'5678'9ABC'DEF1;

inline std::vector<affine> random_affines(std::size_t n) {
  return generate<affine>(n, 1, [](std::uint64_t bits) { return bits | 1U; });
}

/// 24 bytes, with few enough keys that they repeat.
struct record {
  affine map;
  std::int64_t key;
  std::uint64_t tag;
};

inline std::vector<record> random_records(std::size_t n, std::uint64_t seed = 0) {
  return generate<record>(n, seed, [](std::uint64_t bits) {
    return record{bits | 1U, static_cast<std::int64_t>((bits >> 8U) % 500), ~bits};
  });
}

/// Associative, and not commutative. It raises a flag if an operand is not a real element.
struct compose {
  int* saw_padding;

  YOKE_HOST_DEVICE affine operator()(affine first, affine second) const {
    if ((first & second & 1U) == 0) *saw_padding = 1;
    const auto scale = static_cast<std::uint32_t>(second);
    const auto shift = static_cast<std::uint32_t>((scale * (first >> 32U)) + (second >> 32U));
    return (affine{shift} << 32U) | static_cast<std::uint32_t>(scale * first);
  }

  YOKE_HOST_DEVICE record operator()(const record& first, const record& second) const {
    return {(*this)(first.map, second.map), first.key, second.tag};
  }
};

/// Lends a `compose`, and fails the test at the end of its scope if that was handed padding.
class padding_watch {
 public:
  padding_watch() { *flag() = 0; }
  padding_watch(const padding_watch&) = delete;
  padding_watch& operator=(const padding_watch&) = delete;
  ~padding_watch() { EXPECT_EQ(*op_.saw_padding, 0) << "the operator saw something that is not an element"; }

  [[nodiscard]] compose op() const { return op_; }

 private:
  // Pinned memory has one address on the CPU and the GPU.
  static int* flag() {
    static int plain = 0;
    static int* const address = [] {
      int* chosen = &plain;
#ifdef __CUDACC__
      if (has_gpu() && cudaMallocHost(&chosen, sizeof(int)) != cudaSuccess) chosen = &plain;  // A double.
#endif
      return chosen;
    }();
    return address;
  }

  compose op_{flag()};
};

struct by_key {
  YOKE_HOST_DEVICE bool operator()(const record& a, const record& b) const { return a.key < b.key; }
};

/// Its limit sets how many elements pass, so that one kernel serves every density.
struct below {
  int limit;

  YOKE_HOST_DEVICE bool operator()(int x) const { return x < limit; }
  YOKE_HOST_DEVICE bool operator()(const record& x) const { return x.key < limit; }
};

/// Keeps the numbers in [0, 2^20) and mixes them.
struct scramble {
  YOKE_HOST_DEVICE int operator()(int x) const {
    return static_cast<int>(((static_cast<unsigned>(x) * 2654435761U) + 12345U) >> 12U);
  }
};

}  // namespace yoke_test
