// Lazy views, alone and composed.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

namespace views = yoke::views;

using viewing = policy_test;
YOKE_TEST_ON(viewing, all_targets());

TEST_P(viewing, iota_and_repeat) {
  sweep(GetParam(), with_large(few_sizes()), [](auto at, std::size_t n) {
    auto out = at.hold(blank(n));
    yoke::copy(policy(), views::iota(-5, static_cast<int>(n) - 5), out.range());
    EXPECT_TRUE(same(out.values(), serial::map(counting(n), [](int i) { return i - 5; })));
    yoke::copy(policy(), views::repeat(42, n), out.range());
    EXPECT_TRUE(same(out.values(), std::vector<int>(n, 42)));
  });
}

TEST_P(viewing, iota_counts_in_the_common_type) {
  auto out = blank<std::int64_t>(3);
  yoke::copy(policy(), views::iota(2'147'483'646, std::int64_t{2'147'483'649}), out);
  EXPECT_TRUE(same(out, {2'147'483'646, 2'147'483'647, 2'147'483'648}));
}

TEST_P(viewing, transform_is_lazy_and_composes) {
  const auto mix = yoke::portable(scramble{});
  auto values = blank(20'011);
  const auto twice = views::transform(values, mix) | views::transform(mix);
  const auto later = random_numbers<int>(values.size());
  std::copy(later.begin(), later.end(), values.begin());
  const auto expected = serial::map(serial::map(values, scramble{}), scramble{});
  auto out = blank<std::int64_t>(values.size());
  yoke::inclusive_scan(policy(), twice, out);
  EXPECT_TRUE(same(out, serial::inclusive_scan(serial::convert<std::int64_t>(expected))));
}

TEST_P(viewing, gather_feeds_other_calls) {
  sweep(GetParam(), with_large(few_sizes()), [](auto at, std::size_t n) {
    const auto values = random_numbers<int>((n / 3) + 1);
    const auto picks = random_indices(n, values.size());
    auto indices = at.hold(picks);
    auto table = at.hold(values);
    const auto view =
        views::gather(indices.range(), table.range()) | views::transform(yoke::portable(scramble{}));
    EXPECT_EQ(yoke::reduce(policy(), view),
              serial::sum(serial::map(serial::gather(picks, values), scramble{})));
  });
}

TEST_P(viewing, gather_throws_for_an_index_outside) {
  const auto table = counting(10);
  auto indices = random_indices(5000, table.size());
  for (const int outside : {-1, 10}) {
    indices[4321] = outside;
    EXPECT_TRUE(throws({"reduce", "index"},
                       [&] { static_cast<void>(yoke::reduce(policy(), views::gather(indices, table))); }));
  }
}

TEST_P(viewing, filter_compacts_into_outputs) {
  sweep(GetParam(), with_large(few_sizes()), [](auto at, std::size_t n) {
    const auto values = random_between(n, 0, 1000);
    const auto kept = serial::filter(values, below{600});
    const auto fewer = serial::filter(values, below{100});
    auto in = at.hold(values);
    auto out = at.hold(blank(n));
    const auto view = views::filter(in.range(), yoke::portable(below{600}));
    EXPECT_EQ(yoke::copy_if(policy(), view, out.range(), yoke::portable(below{100})), fewer.size());
    EXPECT_TRUE(same(out.values(), then_blank(fewer, n)));
    EXPECT_EQ(yoke::copy(policy(), view, out.range()), kept.size());
    EXPECT_TRUE(same(out.values(), then_blank(kept, n)));
    EXPECT_EQ(yoke::transform(policy(), view, out.range(), yoke::portable(scramble{})), kept.size());
    EXPECT_TRUE(same(out.values(), then_blank(serial::map(kept, scramble{}), n)));
  });
}

TEST_P(viewing, filter_hides_elements_from_reductions) {
  sweep(GetParam(), few_sizes(), [](auto at, std::size_t n) {
    const auto values = random_between(n, 0, 1000);
    const auto kept = serial::filter(values, below{600});
    auto in = at.hold(values);
    auto total = at.hold(blank<std::int64_t>(1));
    auto counts = at.hold(blank(10));
    const auto view = in.range() | views::filter(yoke::portable(below{600}));
    EXPECT_EQ(yoke::count_if(policy(), view, yoke::portable(below{900})), kept.size());
    EXPECT_EQ(yoke::any_of(policy(), view, yoke::portable(below{900})), !kept.empty());
    EXPECT_TRUE(yoke::all_of(policy(), view, yoke::portable(below{600})));
    yoke::reduce_into(policy(), view, total.range());
    EXPECT_TRUE(same(total.values(), {serial::sum(kept)}));
    yoke::histogram(policy(), view, counts.range(), 0, 1000);
    EXPECT_TRUE(same(counts.values(), serial::histogram<int>(kept, 10, 0, 1000)));
  });
}

TEST_P(viewing, searches_give_an_index_under_the_filter) {
  const std::vector<int> values{90, 70, 8, 95, 40, 3, 40};
  const auto some = values | views::filter(yoke::portable(below{50}));
  const auto none = values | views::filter(yoke::portable(below{0}));
  EXPECT_EQ(yoke::find_if(policy(), some, yoke::portable(below{80})), 2U);
  EXPECT_EQ(yoke::min_element(policy(), some), 5U);
  EXPECT_EQ(yoke::max_element(policy(), some), 4U);
  EXPECT_EQ(yoke::find_if(policy(), none, yoke::portable(below{80})), values.size());
  EXPECT_EQ(yoke::max_element(policy(), none), values.size());
}

void check_filter_chain(yoke::policy policy) {
  const auto nonzero = YOKE_FN((int x) { return x != 0; });
  const auto share = YOKE_FN((int x) { return 1000 / x; });
  const auto negate = YOKE_FN((int& x) { x = -x; });
  auto values = random_between(20'011, 0, 9);
  const auto shares =
      serial::map(serial::filter(values, [](int x) { return x != 0; }), [](int x) { return 1000 / x; });
  // The division must never see an element that the filter dropped.
  const auto view =
      values | views::filter(nonzero) | views::transform(share) | views::filter(yoke::portable(below{300}));
  EXPECT_EQ(yoke::reduce(policy, view), serial::sum(serial::filter(shares, below{300})));

  const auto expected = serial::map(values, [](int x) { return x < 5 ? -x : x; });
  yoke::for_each(policy, values | views::filter(yoke::portable(below{5})), negate);
  EXPECT_TRUE(same(values, expected));
}

TEST_P(viewing, later_steps_see_only_what_passed) { check_filter_chain(policy()); }

void check_zip_functions(const target& on) {
  const auto sum_and_difference = YOKE_FN((int a, int b) { return yoke::tuple{a + b, a - b}; });
  const auto product = YOKE_FN((yoke::tuple<int, int> pair) {
    const auto [a, b] = pair;
    return (a * b) + yoke::get<1>(pair);
  });
  const auto add_index = YOKE_FN((int& a, int b, int i) { a += b * i; });
  sweep(on, with_large(few_sizes()), [&](auto at, std::size_t n) {
    const auto left = random_between(n, -99, 99, 1);
    const auto right = random_between(n, -99, 99, 2);
    auto a = at.hold(left);
    auto b = at.hold(right);
    const auto both = views::zip(a.range(), b.range());
    EXPECT_EQ(yoke::reduce(on.policy, both | views::transform(product)),
              serial::sum(serial::map(left, right, [](int x, int y) { return (x * y) + y; })));

    yoke::transform(on.policy, both, views::zip(a.range(), b.range()), sum_and_difference);
    const auto sums = serial::map(left, right, std::plus<>{});
    const auto differences = serial::map(left, right, std::minus<>{});
    EXPECT_TRUE(same(a.values(), sums));
    EXPECT_TRUE(same(b.values(), differences));

    yoke::for_each(on.policy, views::zip(a.range(), b.range(), views::iota(0, static_cast<int>(n))),
                   add_index);
    const auto added = serial::map(differences, counting(n), std::multiplies<>{});
    EXPECT_TRUE(same(a.values(), serial::map(sums, added, std::plus<>{})));
  });
}

TEST_P(viewing, zips_are_read_and_written) { check_zip_functions(GetParam()); }

void check_zip_compaction(const target& on) {
  const auto small = YOKE_FN((int key, double) { return key < 2; });
  sweep(on, with_large(few_sizes()), [&](auto at, std::size_t n) {
    const auto keys = random_runs(n, 3);
    const auto weights = random_numbers<double>(n);
    const auto is_small = [&](int i) { return keys[static_cast<std::size_t>(i)] < 2; };
    const auto kept = serial::filter(counting(n), is_small);
    const auto others = serial::filter(counting(n), std::not_fn(is_small));
    auto a = at.hold(keys);
    auto b = at.hold(weights);
    auto out_a = at.hold(blank(n));
    auto out_b = at.hold(blank<double>(n));
    EXPECT_EQ(yoke::copy_if(on.policy, views::zip(a.range(), b.range()),
                            views::zip(out_a.range(), out_b.range()), small),
              kept.size());
    EXPECT_TRUE(same(out_a.values(), then_blank(serial::gather(kept, keys), n)));
    EXPECT_TRUE(same(out_b.values(), then_blank(serial::gather(kept, weights), n)));
    const std::size_t count = yoke::remove_if(on.policy, views::zip(a.range(), b.range()), small);
    EXPECT_TRUE(same(front(a.values(), count), serial::gather(others, keys)));
    EXPECT_TRUE(same(front(b.values(), count), serial::gather(others, weights)));
  });
}

TEST_P(viewing, zips_are_compacted) { check_zip_compaction(GetParam()); }

TEST_P(viewing, unique_compares_all_of_a_zip_across_homes) {
  std::vector<int> a{1, 1, 1, 2, 2};
  yoke::vector<int> b{5, 5, 6, 6, 6};
  EXPECT_EQ(yoke::unique(policy(), views::zip(a, b)), 3U);
  EXPECT_TRUE(same(front(a, 3), {1, 1, 2}));
  EXPECT_TRUE(same(front(to_host(b), 3), {5, 6, 6}));
}

/// `count` elements of `values`, `step` apart, from `first`.
std::vector<int> every(const std::vector<int>& values, std::size_t first, int step, std::size_t count) {
  return serial::gather(
      serial::map(counting(count), [=](int i) { return static_cast<int>(first) + (i * step); }), values);
}

TEST_P(viewing, take_and_drop_cut_every_kind_of_view) {
  sweep(GetParam(), few_sizes(), [](auto at, std::size_t n) {
    const auto values = random_numbers<int>(n);
    const auto picks = random_indices(n, n);
    auto in = at.hold(values);
    auto indices = at.hold(picks);
    const auto rows =
        views::zip(views::gather(indices.range(), in.range()) | views::transform(yoke::portable(scramble{})),
                   views::iota(0, static_cast<int>(n)), views::repeat(7, n));
    for (const std::size_t wanted : {std::size_t{0}, n / 2, n + 1}) {
      const std::size_t skipped = n / 3;
      const std::size_t count = std::min(wanted, n - skipped);
      auto mixed = at.hold(blank(n));
      auto places = at.hold(blank(n));
      const auto out = views::zip(mixed.range(), places.range(), yoke::discard) | views::take(count);
      yoke::copy(policy(), views::take(rows | views::drop(skipped), wanted), out);
      const auto all = serial::map(serial::gather(picks, values), scramble{});
      EXPECT_TRUE(same(mixed.values(), then_blank(every(all, skipped, 1, count), n)));
      EXPECT_TRUE(same(places.values(), then_blank(every(counting(n), skipped, 1, count), n)));
    }
    EXPECT_EQ(views::drop(rows, n + 1).size(), 0U);
  });
}

TEST_P(viewing, stride_and_reverse_are_read_and_written) {
  sweep(GetParam(), few_sizes(), [](auto at, std::size_t n) {
    const auto values = random_numbers<int>(n);
    auto in = at.hold(values);
    for (const int step : {1, 3, 5000}) {
      const std::size_t count = (n + step - 1) / step;
      auto packed = at.hold(blank(count));
      yoke::copy(policy(), in.range() | views::stride(step), packed.range() | views::reverse);
      auto expected = every(values, 0, step, count);
      std::reverse(expected.begin(), expected.end());
      EXPECT_TRUE(same(packed.values(), expected));

      auto spread = at.hold(blank(n));
      yoke::copy(policy(), views::reverse(packed.range()), views::stride(spread.range(), step));
      expected = blank(n);
      for (std::size_t i = 0; i < n; i += step) expected[i] = values[i];
      EXPECT_TRUE(same(spread.values(), expected));
    }
  });
}

void check_neighbours(const target& on) {
  const auto weighted_rise = YOKE_FN((std::size_t i, yoke::tuple<int, int> pair, std::int64_t& out) { out = static_cast<std::int64_t>(i) * (yoke::get<1>(pair) - yoke::get<0>(pair));
  });
  sweep(on, few_sizes(), [&](auto at, std::size_t n) {
    const auto values = random_between(n, -999, 999);
    std::vector<std::int64_t> expected;
    for (std::size_t i = 1; i < n; ++i)
      expected.push_back(static_cast<std::int64_t>(i - 1) * (values[i] - values[i - 1]));
    auto in = at.hold(values);
    auto out = at.hold(blank<std::int64_t>(expected.size()));
    const auto pairs = in.range() | views::pairwise;
    yoke::for_each(on.policy, views::zip(views::iota(std::size_t{0}, pairs.size()), pairs, out.range()),
                   weighted_rise);
    EXPECT_TRUE(same(out.values(), expected));
  });
}

TEST_P(viewing, pairwise_only_reads_its_range) { check_neighbours(GetParam()); }

TEST_P(viewing, enumerate_counts_from_its_own_start) {
  // The views alone keep this temporary alive.
  const auto rows = random_numbers<int>(9001) | views::drop(1000) | views::enumerate | views::drop(1);
  auto places = blank(rows.size());
  auto values = places;
  yoke::copy(policy(), rows, views::zip(places, values));
  EXPECT_TRUE(same(places, every(counting(8001), 1, 1, 8000)));
  EXPECT_TRUE(same(values, every(random_numbers<int>(9001), 1001, 1, 8000)));
}

TEST(positional_views, refuse_bad_counts_and_overlap) {
  auto values = counting(10);
  EXPECT_TRUE(throws({"take", "negative"}, [] { static_cast<void>(views::take(-1)); }));
  EXPECT_TRUE(throws({"drop", "negative"}, [] { static_cast<void>(views::drop(-1)); }));
  EXPECT_TRUE(throws({"stride", "at least 1"}, [] { static_cast<void>(views::stride(0)); }));
  EXPECT_TRUE(throws({"in place"}, [&] { yoke::copy(values | views::stride(1), values | views::reverse); }));
  EXPECT_TRUE(same(values, counting(10)));
}

}  // namespace
}  // namespace yoke_test
