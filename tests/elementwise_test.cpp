// for_each, transform, fill, copy, gather and scatter.
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

using elementwise = policy_test;
YOKE_TEST_ON(elementwise, all_targets());

void check_for_each(const target& on) {
  const int step = 7;
  const auto advance = YOKE_FN((int& x) { x = (3 * x) + step; });
  sweep(on, with_large(edge_sizes()), [&](auto at, std::size_t n) {
    const auto values = random_between(n, -1000, 1000);
    auto data = at.hold(values);
    yoke::for_each(on.policy, data.range(), advance);
    EXPECT_TRUE(same(data.values(), serial::map(values, [](int x) { return (3 * x) + 7; })));
  });
}

TEST_P(elementwise, for_each_changes_each_element_once) { check_for_each(GetParam()); }

TEST_P(elementwise, transform_leaves_the_rest_of_a_longer_output) {
  sweep(GetParam(), with_large(edge_sizes()), [](auto at, std::size_t n) {
    const auto values = random_numbers<int>(n);
    const auto expected = serial::map(values, scramble{});
    auto in = at.hold(values);
    auto out = at.hold(blank(n + 5));
    yoke::transform(policy(), in.range(), out.range(), yoke::portable(scramble{}));
    EXPECT_TRUE(same(out.values(), then_blank(expected, n + 5)));
    EXPECT_TRUE(same(in.values(), values));
    yoke::transform(policy(), in.range(), in.range(), yoke::portable(scramble{}));
    EXPECT_TRUE(same(in.values(), expected));
  });
}

TEST_P(elementwise, transform_of_two_ranges_into_either) {
  sweep(GetParam(), with_large(edge_sizes()), [](auto at, std::size_t n) {
    const auto left = random_numbers<double>(n, 1);
    const auto right = random_numbers<double>(n, 2);
    const auto difference = serial::map(left, right, std::minus<>{});
    auto a = at.hold(left);
    auto b = at.hold(right);
    yoke::transform(policy(), a.range(), b.range(), b.range(), std::minus<>{});
    EXPECT_TRUE(same(b.values(), difference));
    yoke::transform(policy(), a.range(), b.range(), a.range(), std::minus<>{});
    EXPECT_TRUE(same(a.values(), serial::map(left, difference, std::minus<>{})));
  });
}

void check_change_of_type(const target& on) {
  const auto low_byte = YOKE_FN((const record& x) -> std::uint8_t { return x.tag % 256; });
  sweep(on, edge_sizes(), [&](auto at, std::size_t n) {
    const auto values = random_records(n);
    auto in = at.hold(values);
    auto out = at.hold(blank<std::uint8_t>(n));
    yoke::transform(on.policy, in.range(), out.range(), low_byte);
    const auto expected =
        serial::map(values, [](const record& x) { return static_cast<std::uint8_t>(x.tag); });
    EXPECT_TRUE(same(out.values(), expected));
  });
}

TEST_P(elementwise, transform_changes_the_type) { check_change_of_type(GetParam()); }

template <typename T>
void check_copy_and_fill(const target& on, const size_list& sizes, const std::vector<T>& source) {
  sweep(on, sizes, [&](auto at, std::size_t n) {
    const auto values = front(source, n);
    auto in = at.hold(values);
    auto out = at.hold(blank<T>(n + 3));
    yoke::copy(on.policy, in.range(), out.range());
    EXPECT_TRUE(same(out.values(), then_blank(values, n + 3)));
    yoke::fill(on.policy, in.range(), source[n]);
    EXPECT_TRUE(same(in.values(), std::vector<T>(n, source[n])));
  });
}

TEST_P(elementwise, copy_and_fill_keep_every_bit) {
  constexpr std::size_t enough = 160'000;
  check_copy_and_fill(GetParam(), edge_sizes(), random_numbers<std::uint8_t>(enough));
  check_copy_and_fill(GetParam(), edge_sizes(), random_numbers<std::int16_t>(enough));
  check_copy_and_fill(GetParam(), edge_sizes(), awkward_floats<float>(enough));
  check_copy_and_fill(GetParam(), few_sizes(), awkward_floats<double>(enough));
  check_copy_and_fill(GetParam(), with_large(few_sizes()), random_records(quick() ? enough : 2'700'000));
}

TEST_P(elementwise, copy_converts_between_homes) {
  for (const std::size_t n : with_large(few_sizes())) {
    const auto values = random_numbers<int>(n);
    yoke::vector<std::int64_t> resident(n);
    auto back = blank<std::int64_t>(n);
    yoke::copy(policy(), values, resident);
    yoke::copy(policy(), resident, back);
    EXPECT_TRUE(same(back, serial::convert<std::int64_t>(values)));
  }
}

TEST_P(elementwise, takes_any_contiguous_range) {
  const int plain[] = {4, -1, 9};  // NOLINT(*-avoid-c-arrays): they are part of the contract.
  std::array<int, 3> fixed{};
  std::vector<int> out(3);
  yoke::copy(policy(), plain, fixed);
  yoke::copy(policy(), std::span<const int, 3>(fixed), out);
  yoke::copy(policy(), out, out);
  EXPECT_TRUE(same(out, {4, -1, 9}));
}

TEST_P(elementwise, gather_repeats_and_skips_elements) {
  sweep(GetParam(), with_large(edge_sizes()), [](auto at, std::size_t n) {
    const auto values = random_numbers<int>((n / 2) + 1);
    const auto picks = random_indices(n, values.size());
    auto indices = at.hold(picks);
    auto in = at.hold(values);
    auto out = at.hold(blank(n + 2));
    yoke::gather(policy(), indices.range(), in.range(), out.range());
    EXPECT_TRUE(same(out.values(), then_blank(serial::gather(picks, values), n + 2)));
  });
}

TEST_P(elementwise, scatter_keeps_what_it_does_not_write) {
  sweep(GetParam(), with_large(edge_sizes()), [](auto at, std::size_t n) {
    auto expected = random_numbers<int>(n + (n / 4) + 1, 1);
    const auto values = random_numbers<int>(n);
    const auto places = front(random_permutation(expected.size()), n);
    auto in = at.hold(values);
    auto indices = at.hold(places);
    auto out = at.hold(expected);
    yoke::scatter(policy(), in.range(), indices.range(), out.range());
    for (std::size_t i = 0; i < n; ++i) expected[static_cast<std::size_t>(places[i])] = values[i];
    EXPECT_TRUE(same(out.values(), expected));
  });
}

TEST_P(elementwise, scatter_then_gather_of_records_by_64_bit_indices) {
  const auto values = random_records(20'011);
  const auto places = serial::convert<std::size_t>(random_permutation(values.size()));
  auto spread = blank<record>(values.size());
  auto back = spread;
  yoke::scatter(policy(), values, places, spread);
  yoke::gather(policy(), places, spread, back);
  EXPECT_EQ(spread[places[5]].tag, values[5].tag);
  EXPECT_TRUE(same(back, values));
}

TEST_P(elementwise, reverses_in_place) {
  sweep(GetParam(), few_sizes(), [](auto at, std::size_t n) {
    const auto values = random_numbers<int>(n);
    auto data = at.hold(values);
    yoke::reverse(policy(), data.range());
    EXPECT_TRUE(same(data.values(), {values.rbegin(), values.rend()}));
  });
}

TEST_P(elementwise, adjacent_difference_works_apart_and_in_place) {
  sweep(GetParam(), few_sizes(), [](auto at, std::size_t n) {
    const auto values = random_between(n, -9999, 9999);
    auto expected = values;
    std::adjacent_difference(values.begin(), values.end(), expected.begin());
    auto in = at.hold(values);
    auto out = at.hold(blank(n + 2));
    yoke::adjacent_difference(policy(), in.range(), out.range());
    EXPECT_TRUE(same(out.values(), then_blank(expected, n + 2)));
    yoke::adjacent_difference(policy(), in.range(), in.range());
    EXPECT_TRUE(same(in.values(), expected));
  });
  auto values = counting(10);
  const std::span<int> all = values;
  EXPECT_TRUE(throws({"overlaps"}, [&] { yoke::adjacent_difference(policy(), all.first(9), all.last(9)); }));
  EXPECT_TRUE(throws({"output"}, [&] { yoke::adjacent_difference(policy(), counting(11), values); }));
  EXPECT_TRUE(same(values, counting(10)));
}

}  // namespace
}  // namespace yoke_test
