// Reductions to a value, a count or an index.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

using reduction = policy_test;
YOKE_TEST_ON(reduction, all_targets());

template <typename T, typename Total>
void check_integer_sum(const target& on, const size_list& sizes) {
  sweep(on, sizes, [&](auto at, std::size_t n) {
    const auto values = random_numbers<T>(n);
    auto in = at.hold(values);
    const auto total = yoke::reduce(on.policy, in.range(), 5);
    static_assert(std::is_same_v<decltype(total), const Total>);
    EXPECT_EQ(total, std::accumulate(values.begin(), values.end(), Total{5}));
  });
}

TEST_P(reduction, integers_sum_in_64_bits_whatever_init_is) {
  check_integer_sum<std::int8_t, std::int64_t>(GetParam(), edge_sizes());
  check_integer_sum<std::uint16_t, std::int64_t>(GetParam(), edge_sizes());
  check_integer_sum<int, std::int64_t>(GetParam(), with_large(edge_sizes()));
  check_integer_sum<std::uint64_t, std::uint64_t>(GetParam(), edge_sizes());
}

TEST_P(reduction, the_result_holds_both_input_and_init) {
  const std::vector<unsigned> large{4'000'000'000U, 4'000'000'001U};
  const auto total = yoke::reduce(policy(), large, 1U);
  static_assert(std::is_same_v<decltype(total), const std::uint64_t>);
  EXPECT_EQ(total, 8'000'000'002U);
  EXPECT_EQ(yoke::reduce(policy(), std::vector<int>{1, 2}, 0.5), 3.5);
  EXPECT_EQ(yoke::reduce(policy(), std::vector<double>{0.25, 0.5}, 1), 1.75);
  EXPECT_EQ(yoke::reduce(policy(), std::vector<int>{100'000, 300'000, -7}, 2, std::multiplies<>{}),
            -420'000'000'000);
}

template <typename T>
void check_sum_order(const target& on, const size_list& sizes) {
  sweep(on, sizes, [&](auto at, std::size_t n) {
    const auto values = random_numbers<T>(n);
    const T init = 0.375F;
    auto in = at.hold(values);
    auto out = at.hold(blank<T>(2));
    const T expected = serial::ordered_sum(values, init);
    EXPECT_TRUE(same<T>({yoke::reduce(on.policy, in.range(), init)}, {expected}));
    yoke::reduce_into(on.policy, in.range(), out.range(), init);
    EXPECT_TRUE(same(out.values(), then_blank<T>({expected}, 2)));
  });
}

TEST_P(reduction, floating_point_sums_follow_one_order) {
  check_sum_order<float>(GetParam(), with_large(edge_sizes()));
  check_sum_order<double>(GetParam(), with_large(edge_sizes()));
}

TEST_P(reduction, huge_sums_follow_that_order_through_three_levels) {
  if (quick()) GTEST_SKIP();
  check_sum_order<float>(GetParam(), {(4096 * 4096) + 4099});
}

TEST_P(reduction, floats_sum_as_doubles_from_a_double) {
  const auto values = random_numbers<float>(50'001);
  EXPECT_EQ(yoke::reduce(policy(), values, 0.0), serial::ordered_sum(serial::convert<double>(values)));
}

TEST_P(reduction, sums_keep_negative_zero_infinity_and_nan) {
  std::vector<float> values(5000, -0.0F);
  EXPECT_TRUE(same<float>({yoke::reduce(policy(), values, -0.0F)}, {-0.0F}));
  values[4500] = std::numeric_limits<float>::infinity();
  EXPECT_EQ(yoke::reduce(policy(), values), values[4500]);
  values[3] = -values[4500];
  EXPECT_TRUE(std::isnan(yoke::reduce(policy(), values)));
}

void check_fused_sum_order(const target& on) {
  const auto positive = YOKE_FN((float x) { return x > 0; });
  const auto square = YOKE_FN((float x) { return x * x; });
  sweep(on, with_large(edge_sizes()), [&](auto at, std::size_t n) {
    const auto values = random_numbers<float>(n);
    auto in = at.hold(values);
    const auto squares = serial::map(values, [](float x) { return x * x; });
    const auto kept = serial::map(values, [](float x) { return x > 0 ? x * x : -0.0F; });
    EXPECT_EQ(yoke::reduce(on.policy, in.range() | yoke::views::transform(square)),
              serial::ordered_sum(squares));
    EXPECT_EQ(
        yoke::reduce(on.policy, in.range() | yoke::views::filter(positive) | yoke::views::transform(square)),
        serial::ordered_sum(kept));
  });
}

TEST_P(reduction, fused_sums_keep_lanes_and_do_not_contract) { check_fused_sum_order(GetParam()); }

TEST_P(reduction, huge_sum_of_1e8_ones_is_exact) {
  if (quick()) GTEST_SKIP();
  EXPECT_EQ(yoke::reduce(policy(), std::vector<float>(100'000'000, 1.0F)), 1e8F);
}

TEST_P(reduction, huge_sizes_and_indices_pass_32_bits) {
  if (quick()) GTEST_SKIP();
  constexpr std::int64_t n = (std::int64_t{1} << 31) + 9;
  EXPECT_EQ(yoke::reduce(policy(), yoke::views::iota(0, n)), n * (n - 1) / 2);
}

TEST_P(reduction, an_operator_sees_real_elements_in_order) {
  const padding_watch watch;
  sweep(GetParam(), with_large(edge_sizes()), [&](auto at, std::size_t n) {
    const auto values = random_affines(n);
    auto in = at.hold(values);
    auto out = at.hold(blank<affine>(1));
    const affine expected = std::accumulate(values.begin(), values.end(), some_affine, watch.op());
    EXPECT_EQ(yoke::reduce(policy(), in.range(), some_affine, yoke::portable(watch.op())), expected);
    yoke::reduce_into(policy(), in.range(), out.range(), some_affine, yoke::portable(watch.op()));
    EXPECT_TRUE(same(out.values(), {expected}));
  });
}

TEST_P(reduction, an_operator_sees_only_the_records_that_pass_a_filter) {
  const padding_watch watch;
  for (const int limit : {0, 1, 250, 500}) {
    sweep(GetParam(), few_sizes(), [&](auto at, std::size_t n) {
      const auto values = random_records(n);
      const auto kept = serial::filter(values, below{limit});
      const record init{some_affine, -1, 9};
      auto in = at.hold(values);
      const record total =
          yoke::reduce(policy(), in.range() | yoke::views::filter(yoke::portable(below{limit})), init,
                       yoke::portable(watch.op()));
      EXPECT_TRUE(same<record>({total}, {std::accumulate(kept.begin(), kept.end(), init, watch.op())}));
    });
  }
}

TEST_P(reduction, minimum_and_maximum_as_operators) {
  sweep(GetParam(), few_sizes(), [](auto at, std::size_t n) {
    auto values = random_between(n, 10, 1'000'000);
    auto in = at.hold(values);
    values.push_back(500'000);
    const auto sorted = serial::sorted(values);
    EXPECT_EQ(yoke::reduce(policy(), in.range(), 500'000, yoke::minimum{}), sorted.front());
    EXPECT_EQ(yoke::reduce(policy(), in.range(), 500'000, yoke::maximum{}), sorted.back());
  });
}

template <typename Total, typename T, typename Op>
std::vector<Total> segment_totals(const std::vector<T>& in, const std::vector<int>& offsets, Total init,
                                  Op op) {
  std::vector<Total> totals;
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    totals.push_back(std::accumulate(in.begin() + offsets[s], in.begin() + offsets[s + 1], init, op));
  }
  return totals;
}

TEST_P(reduction, segments_may_be_empty_short_or_long) {
  const padding_watch watch;
  for (const std::uint64_t length : run_lengths) {
    sweep(GetParam(), length == 90 ? with_large(few_sizes()) : few_sizes(), [&](auto at, std::size_t n) {
      auto cuts = serial::sorted(random_indices((n / length) + 3, n + 1));
      // Two neighbours are far longer than the mean.
      std::erase_if(cuts, [n](int cut) { return n > 20'000 && cut > 1000 && cut < 19'000; });
      if (n > 20'000) cuts.insert(std::ranges::lower_bound(cuts, 10'000), 10'000);
      const auto numbers = random_numbers<int>(n);
      const auto maps = random_affines(n);
      auto offsets = at.hold(cuts);
      auto numbers_in = at.hold(numbers);
      auto maps_in = at.hold(maps);
      auto sums = at.hold(blank<std::int64_t>(cuts.size()));
      auto composed = at.hold(blank<affine>(cuts.size() - 1));
      yoke::segmented_reduce(policy(), numbers_in.range(), offsets.range(), sums.range());
      yoke::segmented_reduce(policy(), maps_in.range(), offsets.range(), composed.range(), some_affine,
                             yoke::portable(watch.op()));
      const auto expected = segment_totals(numbers, cuts, std::int64_t{0}, std::plus<>{});
      EXPECT_TRUE(same(sums.values(), then_blank(expected, cuts.size())));
      EXPECT_TRUE(same(composed.values(), segment_totals(maps, cuts, some_affine, watch.op())));
    });
  }
}

TEST_P(reduction, counts_and_searches_with_a_predicate) {
  for (const int limit : {0, 3, 99'997, 100'000}) {
    sweep(GetParam(), limit == 3 ? with_large(edge_sizes()) : few_sizes(), [&](auto at, std::size_t n) {
      const auto values = random_between(n, 0, 100'000);
      const auto wanted = yoke::portable(below{limit});
      const std::size_t count = serial::filter(values, below{limit}).size();
      const auto first = std::find_if(values.begin(), values.end(), below{limit}) - values.begin();
      auto in = at.hold(values);
      EXPECT_EQ(yoke::count_if(policy(), in.range(), wanted), count);
      EXPECT_EQ(yoke::any_of(policy(), in.range(), wanted), count > 0);
      EXPECT_EQ(yoke::all_of(policy(), in.range(), wanted), count == n);
      EXPECT_EQ(yoke::find_if(policy(), in.range(), wanted), static_cast<std::size_t>(first));
    });
  }
}

TEST_P(reduction, find_if_reaches_the_last_element) {
  sweep(GetParam(), with_large(edge_sizes()), [](auto at, std::size_t n) {
    auto values = random_between(n, 0, 1000);
    values.push_back(-1);
    auto in = at.hold(values);
    EXPECT_EQ(yoke::find_if(policy(), in.range(), yoke::portable(below{0})), n);
  });
}

template <typename T, typename Less>
std::size_t first_least(const std::vector<T>& values, Less less) {
  return static_cast<std::size_t>(std::min_element(values.begin(), values.end(), less) - values.begin());
}

template <typename T>
void check_extremes(const target& on, const size_list& sizes, std::vector<T> (*make)(std::size_t)) {
  sweep(on, sizes, [&](auto at, std::size_t n) {
    const std::vector<T> values = make(n);
    std::size_t least = first_least(values, serial::nans_last<>{});
    std::size_t most = first_least(values, serial::nans_last<std::greater<>>{});
    if (n > 0 && std::isnan(values[least])) least = most = n;
    auto in = at.hold(values);
    EXPECT_EQ(yoke::min_element(on.policy, in.range()), least);
    EXPECT_EQ(yoke::max_element(on.policy, in.range()), most);
    const auto [low, high] = yoke::minmax_element(on.policy, in.range());
    EXPECT_EQ(low, least);
    EXPECT_EQ(high, most);
  });
}

TEST_P(reduction, extremes_are_the_first_of_their_ties) {
  check_extremes<int>(GetParam(), with_large(edge_sizes()),
                      [](std::size_t n) { return random_between(n, -900, 900); });
  check_extremes<int>(GetParam(), few_sizes(),
                      [](std::size_t n) { return std::vector<int>(n, std::numeric_limits<int>::max()); });
}

TEST_P(reduction, extremes_pass_over_nans) {
  using limits = std::numeric_limits<float>;
  check_extremes<float>(GetParam(), edge_sizes(), awkward_floats<float>);
  check_extremes<float>(GetParam(), few_sizes(),
                        [](std::size_t n) { return std::vector<float>(n, limits::quiet_NaN()); });
  check_extremes<float>(GetParam(), {1}, [](std::size_t) {
    return std::vector<float>{limits::quiet_NaN(), 0.0F, -0.0F, 0.0F};
  });
}

TEST_P(reduction, extremes_by_a_comparator) {
  sweep(GetParam(), few_sizes(), [](auto at, std::size_t n) {
    const auto values = random_records(n);
    auto in = at.hold(values);
    const auto [low, high] = yoke::minmax_element(policy(), in.range(), yoke::portable(by_key{}));
    EXPECT_EQ(low, first_least(values, by_key{}));
    EXPECT_EQ(high, first_least(values, [](const record& a, const record& b) { return a.key > b.key; }));
  });
  const std::vector<int> values{3, 9, 1, 9, 1};
  EXPECT_EQ(yoke::min_element(policy(), values, std::greater<>{}), 1U);
  EXPECT_EQ(yoke::max_element(policy(), values, std::greater<>{}), 2U);
}

}  // namespace
}  // namespace yoke_test
