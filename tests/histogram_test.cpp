// Histograms.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

using binning = policy_test;
YOKE_TEST_ON(binning, all_targets());

TEST_P(binning, ten_integers_in_four_bins) {
  auto counts = blank(4);
  yoke::histogram(policy(), counting(10), counts, 0, 10);
  EXPECT_TRUE(same(counts, {3, 2, 3, 2}));
}

TEST_P(binning, signed_bytes_over_more_than_half_their_range) {
  auto counts = blank(2);
  yoke::histogram(policy(), std::vector<std::int8_t>{-90, -2, 5, 99}, counts, -100, 100);
  EXPECT_TRUE(same(counts, {2, 2}));
}

template <typename T, typename Count, typename Bound>
void check_integers(const target& on, const size_list& sizes, std::size_t bins, Bound low, Bound high) {
  sweep(on, sizes, [&](auto at, std::size_t n) {
    const auto values = random_numbers<T>(n);
    auto in = at.hold(values);
    auto counts = at.hold(blank<Count>(bins));
    yoke::histogram(on.policy, in.range(), counts.range(), low, high);
    EXPECT_TRUE(same(counts.values(), serial::histogram<Count>(values, bins, low, high))) << bins << " bins";
  });
}

TEST_P(binning, integers_of_every_width) {
  check_integers<std::uint8_t, std::uint64_t>(GetParam(), with_large(edge_sizes()), 256, 0, 256);
  check_integers<std::int8_t, int>(GetParam(), few_sizes(), 7, -300, 100);
  check_integers<std::int16_t, unsigned>(GetParam(), few_sizes(), 1000, -30'000, 30'001);
  check_integers<int, int>(GetParam(), with_large(edge_sizes()), 100, -2'000'000'000, 2'000'000'000);
  check_integers<std::int64_t, int>(GetParam(), few_sizes(), 999, std::numeric_limits<std::int64_t>::min(),
                                    std::numeric_limits<std::int64_t>::max());
  check_integers<std::uint64_t, int>(GetParam(), few_sizes(), 3, std::uint64_t{5}, ~std::uint64_t{0});
}

TEST_P(binning, one_bin_up_to_more_than_fit_in_fast_memory) {
  for (const std::size_t bins : size_list{1, 2, 4097, 13'000, 70'000, 1'000'003}) {
    check_integers<int, int>(GetParam(), {3, 50'001}, bins, -2'000'000'000, 1'000'000'000);
  }
}

TEST_P(binning, integers_at_bin_edges_are_exact) {
  constexpr std::int64_t width = 1'000'000'000'000'000'003;
  const std::vector<std::int64_t> values{-1, 0, width - 1, width, (2 * width) - 1, 2 * width, 3 * width};
  auto counts = blank(3);
  yoke::histogram(policy(), values, counts, std::int64_t{0}, 3 * width);
  EXPECT_TRUE(same(counts, {2, 2, 1}));
  for (const std::size_t bins : size_list{7, 49, 333, 2500}) {
    counts = blank(bins);
    yoke::histogram(policy(), counting(1100), counts, 3, 1032);
    EXPECT_TRUE(same(counts, serial::histogram<int>(counting(1100), bins, 3, 1032)));
  }
}

TEST_P(binning, one_value_many_times) {
  auto counts = blank(4);
  yoke::histogram(policy(), std::vector<int>(300'001, 2), counts, 0, 4);
  EXPECT_TRUE(same(counts, {0, 0, 300'001, 0}));
}

template <typename T>
void check_floats(const target& on) {
  sweep(on, edge_sizes(), [&](auto at, std::size_t n) {
    // Eighths in bins whose width is a power of two fall the same way under any formula.
    const auto values =
        serial::filter(awkward_floats<T>(n), [](T x) { return std::fpclassify(x) != FP_SUBNORMAL; });
    const auto finite = serial::filter(values, [](T x) { return std::isfinite(x); });
    const auto eighths = serial::map(finite, [](T x) { return static_cast<int>(x * 8); });
    auto in = at.hold(values);
    auto counts = at.hold(blank(64));
    yoke::histogram(on.policy, in.range(), counts.range(), T{-1024}, T{1024});
    EXPECT_TRUE(same(counts.values(), serial::histogram<int>(eighths, 64, -8192, 8192)));
  });
}

TEST_P(binning, floats_leave_out_nans_and_infinities) {
  check_floats<float>(GetParam());
  check_floats<double>(GetParam());
}

TEST_P(binning, floats_at_bin_edges_fall_as_they_do_in_sequence) {
  constexpr float low = 0.1F;
  constexpr float high = 0.7F;
  constexpr int bins = 777;
  std::vector<float> values;
  for (int bin = 0; bin <= bins; ++bin) {
    const float edge = low + ((high - low) * static_cast<float>(bin) / bins);
    values.insert(values.end(), {std::nextafter(edge, 0.0F), edge, std::nextafter(edge, 1.0F)});
  }
  auto counts = blank(bins);
  auto expected = blank(bins);
  yoke::histogram(policy(), values, counts, low, high);
  yoke::histogram(yoke::seq, values, expected, low, high);
  EXPECT_TRUE(same(counts, expected));
  const auto inside = serial::filter(values, [](float x) { return x >= 0.1F && x < 0.7F; });
  EXPECT_EQ(serial::sum(counts), static_cast<std::int64_t>(inside.size()));
}

TEST_P(binning, a_count_must_fit_its_type) {
  auto counts = blank<std::uint8_t>(2);
  std::vector<int> values(255, 1);
  values.push_back(0);
  yoke::histogram(policy(), values, counts, 0, 2);
  EXPECT_TRUE(same(counts, {1, 255}));
  values.push_back(1);
  EXPECT_TRUE(throws({"histogram"}, [&] { yoke::histogram(policy(), values, counts, 0, 2); }));
}

}  // namespace
}  // namespace yoke_test
