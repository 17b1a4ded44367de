// Runs a test's body over sizes, alignments and the places where data can live.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "data.hpp"
#include "fixtures.hpp"
#include "homes.hpp"

namespace yoke_test {

using size_list = std::vector<std::size_t>;

/// Both sides of every tile edge, and some sizes at random.
inline size_list edge_sizes() {
  if (quick()) return {0, 1, 33, 257, 4096, 7937, 20'011};
  size_list edges{1, 16, 32, 64, 1024, 2048, 4096, 8192, 16'384, 65'536};
  for (std::size_t odd = 1; odd <= 31; odd += 2) edges.push_back(256 * odd);
  size_list sizes = random_between<std::size_t>(4, 3, 100'000);
  for (const std::size_t edge : edges) sizes.insert(sizes.end(), {edge - 1, edge, edge + 1});
  return sizes;
}

/// For tests that loop over much else, or that vary only what the kernel reads.
inline size_list few_sizes() {
  if (quick()) return {0, 33, 9001};
  return {0, 1, 2, 33, 1000, 4096, 4097, 20'011, 150'001};
}

/// Adds a size that reaches the GPU in several pieces.
inline size_list with_large(size_list sizes) {
  if (!quick()) sizes.push_back(2'600'003);
  return sizes;
}

enum class home_kind : std::uint8_t { std_vector, yoke_vector, device_memory };

/// Small sizes take turns at the homes. Large ones on the GPU, where the homes differ most, use two.
inline void for_each_case(const target& where, const size_list& sizes,
                          const std::function<void(home_kind, std::size_t, std::size_t)>& run) {
  constexpr std::array<std::size_t, 5> skews{0, 1, 0, 0, 3};
  const std::size_t homes = where.is_gpu() ? 3 : 2;
  const auto run_one = [&](std::size_t kind, std::size_t skew, std::size_t n) {
    SCOPED_TRACE(testing::Message() << "size " << n << ", home " << kind << ", skew " << skew);
    run(static_cast<home_kind>(kind), skew, n);
  };
  for (std::size_t i = 0; i < sizes.size() && !testing::Test::HasFailure(); ++i) {
    const bool large = sizes[i] > 1'000'000;
    run_one(large ? 0 : (i + (i / 6)) % homes, skews.at(i % skews.size()), sizes[i]);
    if (large && (where.is_gpu() || where.name == "split")) run_one(1, 0, sizes[i]);
  }
}

/// Calls `body(home, n)` for each size, until one fails.
template <typename Body>
void sweep(const target& where, const size_list& sizes, Body body) {
  for_each_case(where, sizes, [&](home_kind kind, std::size_t skew, std::size_t n) {
    if (kind == home_kind::std_vector) body(home<in_std_vector>(skew), n);
    if (kind == home_kind::yoke_vector) body(home<in_yoke_vector>(skew), n);
#ifdef __CUDACC__
    if (kind == home_kind::device_memory) body(home<in_device_memory>(skew), n);
#endif
  });
}

}  // namespace yoke_test
