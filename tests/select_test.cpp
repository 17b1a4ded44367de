// copy_if, remove_if, stable_partition, unique and reduce_by_key.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <span>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

using selection = policy_test;
YOKE_TEST_ON(selection, all_targets());

template <typename T>
void check_predicate_calls(const target& on, const size_list& sizes, below keep,
                           std::vector<T> (*make)(std::size_t)) {
  sweep(on, sizes, [&](auto at, std::size_t n) {
    const std::vector<T> values = make(n);
    auto kept = serial::filter(values, keep);
    const auto others = serial::filter(values, std::not_fn(keep));
    auto in = at.hold(values);
    auto out = at.hold(blank<T>(n));
    EXPECT_EQ(yoke::copy_if(on.policy, in.range(), out.range(), yoke::portable(keep)), kept.size());
    EXPECT_TRUE(same(out.values(), then_blank(kept, n)));

    auto removed = at.hold(values);
    EXPECT_EQ(yoke::remove_if(on.policy, removed.range(), yoke::portable(keep)), others.size());
    auto expected = values;
    std::copy(others.begin(), others.end(), expected.begin());
    EXPECT_TRUE(same(removed.values(), expected));

    EXPECT_EQ(yoke::stable_partition(on.policy, in.range(), yoke::portable(keep)), kept.size());
    kept.insert(kept.end(), others.begin(), others.end());
    EXPECT_TRUE(same(in.values(), kept));
  });
}

std::vector<int> below_500(std::size_t n) { return random_between(n, 0, 500); }

TEST_P(selection, of_half_keeps_order_and_writes_nothing_past_the_count) {
  check_predicate_calls<int>(GetParam(), with_large(edge_sizes()), below{250}, below_500);
}

TEST_P(selection, of_none_few_most_and_all) {
  for (const int limit : {0, 1, 499, 500}) {
    check_predicate_calls<int>(GetParam(), few_sizes(), below{limit}, below_500);
  }
}

TEST_P(selection, of_records) {
  check_predicate_calls<record>(GetParam(), edge_sizes(), below{200},
                                [](std::size_t n) { return random_records(n); });
}

template <typename T>
void check_copy_if_of(const target& on) {
  const auto positive = YOKE_FN((T x) { return x > 0; });
  sweep(on, edge_sizes(), [&](auto at, std::size_t n) {
    const auto values = random_numbers<T>(n);
    const auto kept = serial::filter(values, [](T x) { return x > 0; });
    auto in = at.hold(values);
    auto out = at.hold(blank<T>(kept.size()));
    EXPECT_EQ(yoke::copy_if(on.policy, in.range(), out.range(), positive), kept.size());
    EXPECT_TRUE(same(out.values(), kept));
  });
}

TEST_P(selection, copy_if_fills_an_output_of_just_the_count) {
  check_copy_if_of<std::int8_t>(GetParam());
  check_copy_if_of<std::int16_t>(GetParam());
  check_copy_if_of<double>(GetParam());
}

TEST_P(selection, copy_if_in_place_or_to_discard) {
  sweep(GetParam(), with_large(few_sizes()), [](auto at, std::size_t n) {
    auto values = below_500(n);
    const auto kept = serial::filter(values, below{400});
    auto data = at.hold(values);
    EXPECT_EQ(yoke::copy_if(policy(), data.range(), yoke::discard, yoke::portable(below{400})), kept.size());
    EXPECT_EQ(yoke::copy_if(policy(), data.range(), data.range(), yoke::portable(below{400})), kept.size());
    std::copy(kept.begin(), kept.end(), values.begin());
    EXPECT_TRUE(same(data.values(), values));
  });
}

TEST_P(selection, unique_keeps_the_first_of_each_run) {
  for (const std::uint64_t length : run_lengths) {
    sweep(GetParam(), length == 2 ? with_large(edge_sizes()) : few_sizes(), [&](auto at, std::size_t n) {
      const auto runs = random_runs(n, length);
      auto expected = runs;
      const auto count = std::unique_copy(runs.begin(), runs.end(), expected.begin()) - expected.begin();
      auto data = at.hold(runs);
      EXPECT_EQ(yoke::unique(policy(), data.range()), static_cast<std::size_t>(count));
      EXPECT_TRUE(same(data.values(), expected));
    });
  }
}

TEST_P(selection, unique_compares_floats_by_value) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  std::vector<float> values{-0.0F, 0.0F, nan, nan, 1, 1};
  EXPECT_EQ(yoke::unique(policy(), values), 4U);
  EXPECT_TRUE(same(front(values, 4), {-0.0F, nan, nan, 1.0F}));
}

template <typename T>
struct run_totals {
  std::vector<int> keys;
  std::vector<T> totals;
};

template <typename T, typename Op>
run_totals<T> total_runs(const std::vector<int>& keys, const std::vector<T>& values, Op op) {
  run_totals<T> runs;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (serial::starts_run(keys, i)) {
      runs.keys.push_back(keys[i]);
      runs.totals.push_back(values[i]);
    } else {
      runs.totals.back() = op(runs.totals.back(), values[i]);
    }
  }
  return runs;
}

TEST_P(selection, reduce_by_key_sums_as_wide_as_the_output) {
  for (const std::uint64_t length : run_lengths) {
    sweep(GetParam(), length == 90 ? with_large(edge_sizes()) : edge_sizes(), [&](auto at, std::size_t n) {
      const auto runs = random_runs(n, length);
      const auto values = random_numbers<int>(n);
      const auto expected = total_runs(runs, serial::convert<std::int64_t>(values), std::plus<>{});
      auto keys = at.hold(runs);
      auto in = at.hold(values);
      auto out_keys = at.hold(blank(n));
      auto totals = at.hold(blank<std::int64_t>(expected.keys.size()));
      EXPECT_EQ(yoke::reduce_by_key(policy(), keys.range(), in.range(), out_keys.range(), totals.range()),
                expected.keys.size());
      EXPECT_TRUE(same(out_keys.values(), then_blank(expected.keys, n)));
      EXPECT_TRUE(same(totals.values(), expected.totals));
    });
  }
}

TEST_P(selection, reduce_by_key_in_place_with_an_operator) {
  const padding_watch watch;
  for (const std::uint64_t length : run_lengths) {
    sweep(GetParam(), length == 90 ? edge_sizes() : with_large(few_sizes()), [&](auto at, std::size_t n) {
      const auto runs = random_runs(n, length);
      const auto values = random_affines(n);
      const auto expected = total_runs(runs, values, watch.op());
      auto keys = at.hold(runs);
      auto data = at.hold(values);
      const std::size_t count = yoke::reduce_by_key(policy(), keys.range(), data.range(), keys.range(),
                                                    data.range(), yoke::portable(watch.op()));
      EXPECT_TRUE(same(front(keys.values(), count), expected.keys));
      EXPECT_TRUE(same(front(data.values(), count), expected.totals));
    });
  }
}

TEST_P(selection, reduce_by_key_gives_run_lengths) {
  const std::vector<int> keys{4, 4, 1, 4, 4, 4};
  auto lengths = blank(4);
  EXPECT_EQ(yoke::reduce_by_key(policy(), keys, yoke::views::repeat(1, keys.size()), yoke::discard, lengths),
            3U);
  EXPECT_TRUE(same(lengths, then_blank<int>({2, 1, 3}, 4)));
}

TEST_P(selection, huge_run_of_more_than_2_to_the_31) {
  if (quick()) GTEST_SKIP();
  constexpr std::size_t n = (std::size_t{1} << 31U) + 9;
  auto keys = blank(1);
  auto totals = blank<std::int64_t>(1);
  EXPECT_EQ(yoke::reduce_by_key(policy(), yoke::views::repeat(7, n), yoke::views::repeat(1, n), keys, totals),
            1U);
  EXPECT_EQ(keys[0], 7);
  EXPECT_EQ(totals[0], static_cast<std::int64_t>(n));
}

TEST_P(selection, unique_copy_copies_or_only_counts) {
  sweep(GetParam(), few_sizes(), [](auto at, std::size_t n) {
    const auto keys = random_runs(n, 3);
    auto expected = keys;
    expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
    auto in = at.hold(keys);
    auto out = at.hold(blank(expected.size()));
    EXPECT_EQ(yoke::unique_copy(policy(), in.range(), yoke::discard), expected.size());
    EXPECT_EQ(yoke::unique_copy(policy(), in.range(), out.range()), expected.size());
    EXPECT_TRUE(same(out.values(), expected));
  });
  auto too_short = blank(9);
  EXPECT_TRUE(throws({"output"}, [&] { yoke::unique_copy(policy(), counting(10), too_short); }));
  EXPECT_TRUE(same(too_short, blank(9)));
}

/// Ignores the last three digits, which so show which of some equal elements was taken.
struct by_thousands {
  YOKE_HOST_DEVICE bool operator()(int a, int b) const { return a / 1000 < b / 1000; }
};

TEST_P(selection, set_operations_match_repeats_as_the_standard_does) {
  sweep(GetParam(), {0, 1, 2, 96, 191, 192, 193, 385, 4097, 20'011}, [](auto at, std::size_t n) {
    for (const std::size_t other : {n, n / 50}) {
      for (const std::size_t keys : {std::size_t{3}, (n / 3) + 1, (2 * n) + 1}) {
        const auto high = static_cast<std::int64_t>(1000 * keys);
        const auto left = serial::sorted(random_between(other, 0, high, 1), by_thousands{});
        const auto right = serial::sorted(random_between(n, 0, high, 2), by_thousands{});
        auto a = at.hold(left);
        auto b = at.hold(right);
        const auto check = [&](const auto& operation, const auto& standard) {
          std::vector<int> expected;
          standard(left, right, std::back_inserter(expected), by_thousands{});
          auto out = at.hold(blank(expected.size() + 1));
          EXPECT_EQ(operation(policy(), a.range(), b.range(), out.range(), yoke::portable(by_thousands{})),
                    expected.size());
          EXPECT_TRUE(same(out.values(), then_blank(expected, expected.size() + 1)));
          expected.clear();
          standard(right, left, std::back_inserter(expected), by_thousands{});
          auto first = at.hold(right);
          if (expected.size() > n) return;
          EXPECT_EQ(
              operation(policy(), first.range(), a.range(), first.range(), yoke::portable(by_thousands{})),
              expected.size());
          EXPECT_TRUE(same(front(first.values(), expected.size()), expected));
        };
        check(yoke::set_union, std::ranges::set_union);
        check(yoke::set_intersection, std::ranges::set_intersection);
        check(yoke::set_difference, std::ranges::set_difference);
        check(yoke::set_symmetric_difference, std::ranges::set_symmetric_difference);
      }
    }
  });
}

TEST_P(selection, set_operations_take_structs) {
  sweep(GetParam(), few_sizes(), [](auto at, std::size_t n) {
    const auto left = serial::sorted(random_records(n / 3, 1), by_key{});
    const auto right = serial::sorted(random_records(n, 2), by_key{});
    std::vector<record> expected;
    std::ranges::set_union(left, right, std::back_inserter(expected), by_key{});
    auto a = at.hold(left);
    auto b = at.hold(right);
    auto out = at.hold(blank<record>(expected.size()));
    yoke::set_union(policy(), a.range(), b.range(), out.range(), yoke::portable(by_key{}));
    EXPECT_TRUE(same(out.values(), expected));
  });
}

TEST_P(selection, set_operations_keep_to_their_output) {
  const auto unite = [](const auto& a, const auto& b, auto&& out) {
    return yoke::set_union(policy(), a, b, out, yoke::portable(by_thousands{}));
  };
  auto a = random_between(5000, 0, 9000, 1);
  const auto b = random_between(5000, 0, 9000, 2);
  auto out = blank(10'000);
  EXPECT_LE(unite(a, b, out), out.size()) << "with input that is not sorted";
  auto too_short = blank(2);
  EXPECT_TRUE(throws({"set_union", "output"},
                     [&] { unite(std::vector{1000, 2000}, std::vector{2000, 3000}, too_short); }));
  EXPECT_TRUE(same(too_short, blank(2)));
  EXPECT_TRUE(throws({"overlaps"}, [&] { unite(a, b, std::span(a).subspan(1)); }));
}

}  // namespace
}  // namespace yoke_test
