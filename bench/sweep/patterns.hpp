// The sweep's inputs.
#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>
#include <yoke/random.hpp>
#include <yoke/sort.hpp>

#include "entrant.hpp"

namespace bench::sweep {

inline constexpr std::array<std::string_view, 5> pattern_names{"random", "sorted", "reversed", "constant",
                                                               "skewed"};

/// Sets each of `indices` to a number below their count.
inline void draw(std::string_view pattern, std::span<std::uint32_t> indices, std::size_t seed) {
  const auto n = static_cast<double>(indices.size());
  yoke::random bits(seed, 0);
  const auto set = [&](const auto& value) {
    for (std::size_t i = 0; i < indices.size(); ++i)
      indices[i] = static_cast<std::uint32_t>(value(static_cast<double>(i)));
  };
  if (pattern == "random") set([&](double /*i*/) { return n * bits.uniform<double>(); });
  if (pattern == "sorted") set([](double i) { return i; });
  if (pattern == "reversed") set([&](double i) { return n - 1 - i; });
  if (pattern == "constant") set([&](double /*i*/) { return n / 3; });
  if (pattern == "skewed") set([&](double /*i*/) { return n * std::pow(bits.uniform<double>(), 8); });
}

template <class T>
host_arrays<T> make_arrays(std::string_view pattern, std::size_t n) {
  constexpr std::size_t mean_segment = 16;
  const std::size_t windows = std::clamp<std::size_t>(65'536 / n, 1, 2048);
  const std::size_t segments = n / mean_segment + 1;
  host_arrays<T> all;
  all.n = n;
  all.windows = windows;
  for (std::vector<T>* each : {&all.in, &all.halves, &all.out}) each->resize(n * windows);
  all.indices.resize(n * windows);
  all.places.resize(n * windows);
  all.counts.resize(bin_count * windows);
  // Below 1 even as a float.
  const auto element = [n](std::uint32_t index) {
    return element_at<T>(0.9999 * index / static_cast<double>(n));
  };
  for (std::size_t k = 0; k < windows; ++k) {
    const std::span indices(all.indices.data() + k * n, n);
    const std::span sorted(all.places.data() + k * n, n);
    draw(pattern, indices, k);
    std::ranges::transform(indices, all.in.data() + k * n, element);
    std::ranges::copy(indices, sorted.begin());
    yoke::sort(yoke::cpu, sorted.first(n / 2));
    yoke::sort(yoke::cpu, sorted.subspan(n / 2));
    std::ranges::transform(sorted, all.halves.data() + k * n, element);
    yoke::sort(yoke::cpu, sorted);
    for (std::size_t s = 0; s < segments; ++s)
      all.offsets.push_back(s == 0 ? 0 : sorted[s * mean_segment - 1]);
    all.offsets.push_back(static_cast<std::uint32_t>(n));
  }
  return all;
}

}  // namespace bench::sweep
