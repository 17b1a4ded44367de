// The CPU's kernels take short cuts on input that is ordered, uniform or short. These try each on both sides.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

using shaped_input = policy_test;
YOKE_TEST_ON(shaped_input, cpu_targets());

/// From 0 to 999: rising, falling, constant, and in stretches that are in turn low, random and high.
std::vector<std::vector<int>> shapes(std::size_t n) {
  const auto rising = serial::sorted(random_between(n, 0, 1000));
  auto patchy = random_between(n, 0, 1000, 1);
  for (std::size_t i = 0; i < n; ++i) {
    if (i / 700 % 3 != 1) patchy[i] = patchy[i] / 4 + (i / 700 % 3 == 0 ? 0 : 750);
  }
  return {rising, {rising.rbegin(), rising.rend()}, std::vector<int>(n, 77), patchy};
}

void for_shapes(const std::function<void(const std::vector<int>&)>& check) {
  for (const std::size_t n : size_list{1, 3, 7, 16, 17, 41, 130, 1025, 9001, quick() ? 9002U : 140'003U}) {
    for (const auto& values : shapes(n)) {
      SCOPED_TRACE(testing::Message() << n << " elements from " << values.front() << " to " << values.back());
      check(values);
      if (testing::Test::HasFailure()) return;
    }
  }
}

std::vector<record> with_keys(const std::vector<int>& keys) {
  auto records = random_records(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) records[i].key = keys[i];
  return records;
}

TEST_P(shaped_input, narrow_sums_and_counts_do_not_wrap) {
  constexpr std::size_t n = 200'003;
  EXPECT_EQ(yoke::reduce(policy(), std::vector<std::uint16_t>(n, 65'535)), 65'535 * n);
  EXPECT_EQ(yoke::reduce(policy(), std::vector<std::int16_t>(n, -32'768)), -32'768 * std::int64_t{n});
  EXPECT_EQ(yoke::count_if(policy(), std::vector<std::uint8_t>(n), YOKE_FN((std::uint8_t x) { return x == 0; })),
                           n);
}

TEST_P(shaped_input, short_sums_follow_the_promised_order) {
  for (std::size_t n = 1; n <= 18; ++n) {
    const auto values = random_numbers<float>(n, n);
    EXPECT_TRUE(same<float>({yoke::reduce(policy(), values)}, {serial::ordered_sum(values)})) << n;
  }
}

struct scored {
  double score;
  int place;
};

TEST_P(shaped_input, an_own_operator_keeps_its_order) {
  const auto last_odd = YOKE_FN((std::uint8_t a, std::uint8_t b) { return b % 2 != 0 ? b : a; });
  const auto first_least = YOKE_FN((const scored& a, const scored& b) { return b.score < a.score ? b : a; });
  for_shapes([&](const std::vector<int>& values) {
    const auto bytes = serial::convert<std::uint8_t>(values);
    const auto odd = serial::filter(bytes, [](int x) { return x % 2 != 0; });
    EXPECT_EQ(yoke::reduce(policy(), bytes, std::uint8_t{2}, last_odd), odd.empty() ? 2 : odd.back());
    const auto entries = serial::map(counting(values.size()), [&](int i) {
      return scored{static_cast<double>(values[static_cast<std::size_t>(i)]), i};
    });
    EXPECT_EQ(yoke::reduce(policy(), entries, entries[0], first_least).place,
              std::ranges::min_element(values) - values.begin());
  });
}

TEST_P(shaped_input, a_function_after_a_filter_sees_only_what_is_kept) {
  const auto low = yoke::portable(below{500});
  const auto join = YOKE_FN((const record& a, const record& b) { return record{a.map + b.map, a.key, b.tag}; });
  for_shapes([&](const std::vector<int>& values) {
    // This would divide by zero for an element that is left out.
    const auto share = YOKE_FN((int x) {
      const int whole = (x + 1) / ((999 - x) / 500);
      return static_cast<float>(whole) * 0.1F;
    });
    const auto shares =
        serial::map(values, [](int x) { return x < 500 ? static_cast<float>(x + 1) * 0.1F : -0.0F; });
    EXPECT_EQ(yoke::reduce(policy(), values | yoke::views::filter(low) | yoke::views::transform(share)),
              serial::ordered_sum(shares));

    auto records = with_keys(values);
    const auto kept = serial::filter(records, below{500});
    const record init{some_affine, -1, 9};
    EXPECT_TRUE(same<record>({yoke::reduce(policy(), records | yoke::views::filter(low), init, join)},
                             {std::accumulate(kept.begin(), kept.end(), init, join)}));
    EXPECT_TRUE(same(front(records, yoke::copy_if(policy(), records, records, low)), kept));
  });
}

TEST_P(shaped_input, searches_find_every_place) {
  std::vector<std::uint8_t> bytes(3001, 9);
  for (std::size_t at = bytes.size(); at-- > 0;) {
    bytes[at] = 1;
    ASSERT_EQ(yoke::find_if(policy(), bytes, YOKE_FN((std::uint8_t x) { return x == 1; })), at);
    ASSERT_EQ(yoke::min_element(policy(), bytes), at);
  }
}

TEST_P(shaped_input, bounds_of_ordered_queries) {
  const auto sorted = serial::sorted(random_between(5003, 10, 990, 2));
  for_shapes([&](std::vector<int> queries) {
    for (std::size_t stray = 200; stray < queries.size(); stray += 333) queries[stray] = 999 - queries[stray];
    std::vector<std::ptrdiff_t> places(queries.size());
    yoke::lower_bound(policy(), sorted, queries, places);
    EXPECT_TRUE(same(places, serial::map(queries, [&](int x) {
                       return std::ranges::lower_bound(sorted, x) - sorted.begin();
                     })));
    yoke::upper_bound(policy(), sorted, queries, places);
    EXPECT_TRUE(same(places, serial::map(queries, [&](int x) {
                       return std::ranges::upper_bound(sorted, x) - sorted.begin();
                     })));
  });
}

TEST_P(shaped_input, top_k_and_sorts_are_stable) {
  for_shapes([](const std::vector<int>& values) {
    auto records = with_keys(values);
    const auto expected = serial::sorted(records, by_key{});
    auto best = blank<record>(std::min<std::size_t>(values.size(), 9));
    yoke::top_k(policy(), records, best, yoke::portable(by_key{}));
    EXPECT_TRUE(same(best, front(expected, best.size())));
    yoke::stable_sort(policy(), records, yoke::portable(by_key{}));
    EXPECT_TRUE(same(records, expected));

    auto bytes = serial::convert<std::int8_t>(values);
    const auto order = serial::sorted_order(bytes, std::greater<>{});
    const auto sorted = serial::gather(order, bytes);
    auto keys = bytes;
    auto places = counting(values.size());
    yoke::sort_by_key(policy(), keys, places, std::greater<>{});
    yoke::sort(policy(), bytes, std::greater<>{});
    EXPECT_TRUE(same(places, order));
    EXPECT_TRUE(same(keys, sorted));
    EXPECT_TRUE(same(bytes, sorted));
  });
}

TEST_P(shaped_input, falling_keys_turn_round_with_their_values) {
  for (const std::size_t n : size_list{2, 17, 70'001}) {
    auto values = counting(n);
    const std::vector<int> falling(values.rbegin(), values.rend());
    auto keys = falling;
    yoke::sort_by_key(policy(), keys, values);
    EXPECT_TRUE(same(keys, counting(n)));
    EXPECT_TRUE(same(values, falling));
  }
}

TEST_P(shaped_input, keyed_sums_of_long_runs_and_single_elements) {
  for_shapes([](const std::vector<int>& values) {
    // Low values make one run, and high ones a run each.
    auto keys = counting<std::int64_t>(values.size());
    std::vector<int> running = values;
    std::vector<int> expected;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i != 0 && values[i] < 500) {
        keys[i] = keys[i - 1];
        expected.back() = running[i] += running[i - 1];
      } else {
        expected.push_back(values[i]);
      }
    }
    auto totals = blank(values.size());
    yoke::inclusive_scan_by_key(policy(), keys, values, totals);
    EXPECT_TRUE(same(totals, running));
    EXPECT_TRUE(
        same(front(totals, yoke::reduce_by_key(policy(), keys, values, yoke::discard, totals)), expected));
  });
}

TEST_P(shaped_input, wide_integers_fall_in_their_bins) {
  constexpr std::int64_t edge = std::int64_t{1} << 40;
  const auto values = random_between<std::int64_t>(9001, -2 * edge, 2 * edge);
  auto counts = blank(100);
  yoke::histogram(policy(), values, counts, -edge, edge);
  EXPECT_TRUE(same(counts, serial::histogram<int>(values, counts.size(), -edge, edge)));
}

}  // namespace
}  // namespace yoke_test
