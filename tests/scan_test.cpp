// Scans, with and without keys.
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

using scanning = policy_test;
YOKE_TEST_ON(scanning, all_targets());

template <typename In, typename Out>
void check_sums(const target& on, const size_list& sizes, std::int64_t low, std::int64_t high) {
  sweep(on, sizes, [&](auto at, std::size_t n) {
    const auto values = random_between<In>(n, low, high);
    const auto wide = serial::convert<Out>(values);
    auto in = at.hold(values);
    auto out = at.hold(blank<Out>(n + 3));
    yoke::inclusive_scan(on.policy, in.range(), out.range());
    EXPECT_TRUE(same(out.values(), then_blank(serial::inclusive_scan(wide), n + 3)));
    yoke::exclusive_scan(on.policy, in.range(), out.range(), 11);
    EXPECT_TRUE(same(out.values(), then_blank(serial::exclusive_scan(wide, Out{11}), n + 3)));
  });
}

TEST_P(scanning, sums_of_ints) { check_sums<int, int>(GetParam(), with_large(edge_sizes()), -500, 500); }

// Small whole numbers add exactly in any order.
TEST_P(scanning, sums_of_floats) { check_sums<float, float>(GetParam(), edge_sizes(), -20, 21); }

TEST_P(scanning, sums_are_as_wide_as_the_output) {
  check_sums<std::uint8_t, std::int64_t>(GetParam(), with_large(edge_sizes()), 0, 256);
  check_sums<std::int16_t, double>(GetParam(), few_sizes(), -20'000, 32'768);
}

TEST_P(scanning, sums_are_as_wide_as_the_input) {
  check_sums<std::int64_t, std::int64_t>(GetParam(), edge_sizes(), 0, 9'000'000'000);
}

TEST_P(scanning, six_billion_survives_an_int_init) {
  const std::vector<std::int64_t> in{6'000'000'000, 7, 1};
  auto out = blank<std::int64_t>(3);
  yoke::exclusive_scan(policy(), in, out, 0);
  EXPECT_TRUE(same(out, {0, 6'000'000'000, 6'000'000'007}));
}

TEST_P(scanning, a_thousand_bytes_of_3_end_at_3000) {
  const std::vector<std::uint8_t> in(1000, 3);
  auto out = blank<std::int64_t>(1000);
  yoke::inclusive_scan(policy(), in, out);
  EXPECT_EQ(out.back(), 3000);
}

TEST_P(scanning, twelve_2s_in_place) {
  std::vector<int> values(12, 2);
  yoke::exclusive_scan(policy(), values, values, 0);
  EXPECT_TRUE(same(values, {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22}));
}

TEST_P(scanning, sums_in_place) {
  sweep(GetParam(), with_large(edge_sizes()), [](auto at, std::size_t n) {
    const auto values = random_between(n, -500, 500);
    auto inclusive = at.hold(values);
    auto exclusive = at.hold(values);
    yoke::inclusive_scan(policy(), inclusive.range(), inclusive.range());
    yoke::exclusive_scan(policy(), exclusive.range(), exclusive.range(), -4);
    EXPECT_TRUE(same(inclusive.values(), serial::inclusive_scan(values)));
    EXPECT_TRUE(same(exclusive.values(), serial::exclusive_scan(values, -4)));
  });
}

TEST_P(scanning, running_maximum_of_negative_numbers) {
  const auto values = random_between(20'011, -1'000'000, -5);
  auto out = blank(values.size());
  yoke::inclusive_scan(policy(), values, out, yoke::maximum{});
  EXPECT_TRUE(same(out, serial::inclusive_scan(values, [](int a, int b) { return a < b ? b : a; })));
}

TEST_P(scanning, an_operator_sees_real_elements_in_order) {
  const padding_watch watch;
  sweep(GetParam(), with_large(edge_sizes()), [&](auto at, std::size_t n) {
    const auto values = random_affines(n);
    auto in = at.hold(values);
    auto out = at.hold(blank<affine>(n));
    yoke::inclusive_scan(policy(), in.range(), out.range(), yoke::portable(watch.op()));
    EXPECT_TRUE(same(out.values(), serial::inclusive_scan(values, watch.op())));
    yoke::exclusive_scan(policy(), in.range(), in.range(), some_affine, yoke::portable(watch.op()));
    EXPECT_TRUE(same(in.values(), serial::exclusive_scan(values, some_affine, watch.op())));
  });
}

TEST_P(scanning, records) {
  const padding_watch watch;
  sweep(GetParam(), edge_sizes(), [&](auto at, std::size_t n) {
    const auto values = random_records(n);
    auto data = at.hold(values);
    yoke::inclusive_scan(policy(), data.range(), data.range(), yoke::portable(watch.op()));
    EXPECT_TRUE(same(data.values(), serial::inclusive_scan(values, watch.op())));
  });
}

template <typename T, typename Op>
std::vector<T> inclusive_by_key(const std::vector<int>& keys, std::vector<T> values, Op op) {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!serial::starts_run(keys, i)) values[i] = op(values[i - 1], values[i]);
  }
  return values;
}

template <typename T, typename Op>
std::vector<T> exclusive_by_key(const std::vector<int>& keys, const std::vector<T>& values, T init, Op op) {
  std::vector<T> out(keys.size(), init);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!serial::starts_run(keys, i)) out[i] = op(out[i - 1], values[i - 1]);
  }
  return out;
}

TEST_P(scanning, sums_by_key_restart_and_widen) {
  for (const std::uint64_t length : run_lengths) {
    sweep(GetParam(), length == 90 ? edge_sizes() : few_sizes(), [&](auto at, std::size_t n) {
      const auto runs = random_runs(n, length);
      const auto values = random_numbers<int>(n);
      const auto wide = serial::convert<std::int64_t>(values);
      auto keys = at.hold(runs);
      auto in = at.hold(values);
      auto out = at.hold(blank<std::int64_t>(n + 1));
      yoke::inclusive_scan_by_key(policy(), keys.range(), in.range(), out.range());
      EXPECT_TRUE(same(out.values(), then_blank(inclusive_by_key(runs, wide, std::plus<>{}), n + 1)));
      yoke::exclusive_scan_by_key(policy(), keys.range(), in.range(), out.range(), 3);
      const auto expected = exclusive_by_key(runs, wide, std::int64_t{3}, std::plus<>{});
      EXPECT_TRUE(same(out.values(), then_blank(expected, n + 1)));
    });
  }
}

TEST_P(scanning, by_key_in_place_with_an_operator) {
  const padding_watch watch;
  for (const std::uint64_t length : run_lengths) {
    sweep(GetParam(), length > 90 ? with_large(edge_sizes()) : few_sizes(), [&](auto at, std::size_t n) {
      const auto runs = random_runs(n, length);
      const auto values = random_affines(n);
      const auto op = yoke::portable(watch.op());
      auto keys = at.hold(runs);
      auto inclusive = at.hold(values);
      auto exclusive = at.hold(values);
      yoke::inclusive_scan_by_key(policy(), keys.range(), inclusive.range(), inclusive.range(), op);
      yoke::exclusive_scan_by_key(policy(), keys.range(), exclusive.range(), exclusive.range(), some_affine,
                                  op);
      EXPECT_TRUE(same(inclusive.values(), inclusive_by_key(runs, values, watch.op())));
      EXPECT_TRUE(same(exclusive.values(), exclusive_by_key(runs, values, some_affine, watch.op())));
    });
  }
}

TEST_P(scanning, by_key_may_write_over_its_keys) {
  sweep(GetParam(), with_large(few_sizes()), [](auto at, std::size_t n) {
    const auto runs = random_runs(n, 90);
    const auto values = random_between(n, -500, 500);
    auto keys = at.hold(runs);
    auto in = at.hold(values);
    yoke::inclusive_scan_by_key(policy(), keys.range(), in.range(), keys.range());
    EXPECT_TRUE(same(keys.values(), inclusive_by_key(runs, values, std::plus<>{})));
  });
}

}  // namespace
}  // namespace yoke_test
