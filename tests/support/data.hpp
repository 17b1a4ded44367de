// Seeded random input.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>
#include <type_traits>
#include <vector>

namespace yoke_test {

template <typename To, typename From>
To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to{};
  std::memcpy(&to, &from, sizeof(To));
  return to;
}

/// `n` results of `make(bits)`. They depend only on `n` and `seed`.
template <typename T, typename Make>
std::vector<T> generate(std::size_t n, std::uint64_t seed, Make make) {
  std::mt19937_64 engine((n * 1000) + seed);
  std::vector<T> values(n);
  for (T& value : values) value = static_cast<T>(make(static_cast<std::uint64_t>(engine())));
  return values;
}

/// Integers from the whole of their type, or floating-point numbers of both signs and many magnitudes.
template <typename T>
std::vector<T> random_numbers(std::size_t n, std::uint64_t seed = 0) {
  return generate<T>(n, seed, [](std::uint64_t bits) {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63 * (1U << (bits % 12));
    } else {
      return bits;
    }
  });
}

/// Whole numbers of [low, high).
template <typename T = int>
std::vector<T> random_between(std::size_t n, std::int64_t low, std::int64_t high, std::uint64_t seed = 0) {
  return generate<T>(n, seed, [=](std::uint64_t bits) {
    return low + static_cast<std::int64_t>(bits % static_cast<std::uint64_t>(high - low));
  });
}

/// `n` indices into `size` elements.
inline std::vector<int> random_indices(std::size_t n, std::size_t size) {
  return random_between(n, 0, static_cast<std::int64_t>(size), 7);
}

/// Runs of equal keys, about `length` long. A key comes back in later runs.
inline std::vector<int> random_runs(std::size_t n, std::uint64_t length) {
  return generate<int>(n, length, [length, key = 0](std::uint64_t bits) mutable {
    if (bits % length == 0) key = (key + 1 + static_cast<int>(bits >> 63U)) % 5;
    return key;
  });
}

inline constexpr std::array<std::uint64_t, 3> run_lengths{2, 90, 30'000};

/// A quarter are zeros, infinities, subnormals and NaNs, of both signs and with several payloads.
template <typename T>
std::vector<T> awkward_floats(std::size_t n) {
  using limits = std::numeric_limits<T>;
  using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const std::array<T, 4> special{T{0}, limits::infinity(), limits::denorm_min(), limits::quiet_NaN()};
  return generate<T>(n, 0, [&](std::uint64_t bits) {
    const std::size_t kind = bits % 16;
    T value = kind < special.size() ? special.at(kind) : static_cast<T>(bits >> 50U) / 8;
    if (kind == 3) value = bits_as<T>(static_cast<word>(bits_as<word>(value) | ((bits >> 8U) % 256)));
    return (bits & 16U) != 0 ? -value : value;
  });
}

template <typename T = int>
std::vector<T> counting(std::size_t n) {
  std::vector<T> values(n);
  std::iota(values.begin(), values.end(), T{0});
  return values;
}

inline std::vector<int> random_permutation(std::size_t n) {
  std::vector<int> order = counting(n);
  std::shuffle(order.begin(), order.end(), std::mt19937_64(n));
  return order;
}

/// Output that nothing has written to yet.
template <typename T = int>
std::vector<T> blank(std::size_t n) {
  std::array<unsigned char, sizeof(T)> bytes{};
  bytes.fill(0x5A);
  return std::vector<T>(n, bits_as<T>(bytes));
}

/// What a blank output of `n` elements holds once `values` are written to its front.
template <typename T>
std::vector<T> then_blank(const std::vector<T>& values, std::size_t n) {
  std::vector<T> all = blank<T>(n);
  std::copy(values.begin(), values.end(), all.begin());
  return all;
}

template <typename T>
std::vector<T> front(std::vector<T> values, std::size_t n) {
  values.resize(std::min(n, values.size()));
  return values;
}

}  // namespace yoke_test
