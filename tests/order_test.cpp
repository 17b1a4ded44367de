// Sorts, merge, top_k and the binary searches.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

using ordering = policy_test;
YOKE_TEST_ON(ordering, all_targets());

template <typename T, typename Less = std::less<>>
void check_sort(const target& on, const size_list& sizes) {
  sweep(on, sizes, [&](auto at, std::size_t n) {
    const auto values = random_numbers<T>(n);
    auto data = at.hold(values);
    yoke::sort(on.policy, data.range(), Less{});
    EXPECT_TRUE(same(data.values(), serial::sorted(values, Less{})));
  });
}

TEST_P(ordering, sorts_numbers_of_every_width) {
  check_sort<std::int8_t>(GetParam(), few_sizes());
  check_sort<std::uint8_t, std::greater<>>(GetParam(), few_sizes());
  check_sort<std::int16_t, std::greater<>>(GetParam(), few_sizes());
  check_sort<std::uint16_t>(GetParam(), few_sizes());
  check_sort<int>(GetParam(), with_large(edge_sizes()));
  check_sort<unsigned, std::greater<unsigned>>(GetParam(), few_sizes());
  check_sort<std::int64_t, std::greater<>>(GetParam(), few_sizes());
  check_sort<std::uint64_t>(GetParam(), edge_sizes());
}

/// Ascending, descending, constant, few-valued with and without a sign, nearly sorted, and with one key far
/// from the rest.
std::vector<std::vector<int>> shapes(std::size_t n) {
  const auto ascending = serial::sorted(random_numbers<int>(n));
  auto nearly = ascending;
  std::rotate(nearly.begin(), nearly.begin() + 1, nearly.end());
  auto outlier = random_between(n, 0, 1000);
  outlier[n / 2] = 2'000'000'000;
  return {ascending,
          std::vector<int>(ascending.rbegin(), ascending.rend()),
          std::vector<int>(n, -3),
          random_between(n, -1, 2),
          random_between(n, 4096, 6000),
          nearly,
          outlier};
}

struct by_thousands {
  YOKE_HOST_DEVICE bool operator()(int a, int b) const { return a / 1000 < b / 1000; }
};

TEST_P(ordering, sorts_input_of_any_shape) {
  for (const auto& values : shapes(quick() ? 9001 : 300'007)) {
    const auto order = serial::sorted_order(values);
    const auto expected = serial::gather(order, values);
    auto alone = values;
    auto keys = values;
    auto compared = values;
    auto positions = counting(values.size());
    yoke::sort(policy(), alone);
    yoke::stable_sort(policy(), compared, yoke::portable(by_thousands{}));
    EXPECT_TRUE(same(compared, serial::sorted(values, by_thousands{})));
    yoke::sort_by_key(policy(), keys, positions);
    EXPECT_TRUE(same(alone, expected));
    EXPECT_TRUE(same(keys, expected));
    EXPECT_TRUE(same(positions, order));
  }
}

template <typename T>
std::vector<std::uint64_t> sorted_bits(const std::vector<T>& values) {
  using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  return serial::sorted(serial::map(values, [](T x) { return std::uint64_t{bits_as<word>(x)}; }));
}

template <typename T, typename Less>
void check_awkward_sorts(const target& on) {
  sweep(on, few_sizes(), [&](auto at, std::size_t n) {
    const serial::nans_last<Less> before{};
    const auto values = awkward_floats<T>(n);
    const auto order = serial::sorted_order(values, before);
    auto unstable = at.hold(values);
    yoke::sort(on.policy, unstable.range(), Less{});
    const auto result = unstable.values();
    EXPECT_TRUE(std::is_sorted(result.begin(), result.end(), before));
    EXPECT_TRUE(same(sorted_bits(result), sorted_bits(values)));

    auto stable = at.hold(values);
    yoke::stable_sort(on.policy, stable.range(), Less{});
    EXPECT_TRUE(same(stable.values(), serial::gather(order, values)));

    auto keys = at.hold(values);
    auto positions = at.hold(counting(n));
    yoke::sort_by_key(on.policy, keys.range(), positions.range(), Less{});
    EXPECT_TRUE(same(keys.values(), serial::gather(order, values)));
    EXPECT_TRUE(same(positions.values(), order));
  });
}

TEST_P(ordering, nans_go_last_zeros_are_equal_and_every_bit_is_kept) {
  check_awkward_sorts<float, std::less<>>(GetParam());
  check_awkward_sorts<float, std::greater<>>(GetParam());
  check_awkward_sorts<double, std::less<>>(GetParam());
  check_awkward_sorts<double, std::greater<>>(GetParam());
}

TEST_P(ordering, signed_zeros_keep_their_order) {
  std::vector<double> keys{0.0, -0.0, 0.0, -1.0};
  auto values = counting(4);
  yoke::sort_by_key(policy(), keys, values);
  EXPECT_TRUE(same(values, {3, 0, 1, 2}));
  EXPECT_TRUE(same(keys, {-1.0, 0.0, -0.0, 0.0}));
}

template <typename Key, typename Value>
void check_sort_by_key(const target& on, const size_list& sizes, std::int64_t spread,
                       std::vector<Value> (*make)(std::size_t, std::uint64_t)) {
  sweep(on, sizes, [&](auto at, std::size_t n) {
    const auto unsorted = random_between<Key>(n, -spread, spread);
    const std::vector<Value> payload = make(n, 1);
    const auto order = serial::sorted_order(unsorted);
    auto keys = at.hold(unsorted);
    auto values = at.hold(payload);
    yoke::sort_by_key(on.policy, keys.range(), values.range());
    EXPECT_TRUE(same(keys.values(), serial::gather(order, unsorted)));
    EXPECT_TRUE(same(values.values(), serial::gather(order, payload)));
  });
}

TEST_P(ordering, sort_by_key_is_stable) {
  check_sort_by_key<int, int>(GetParam(), with_large(edge_sizes()), 3000, random_numbers<int>);
  check_sort_by_key<std::int8_t, double>(GetParam(), few_sizes(), 128, random_numbers<double>);
  check_sort_by_key<std::int16_t, record>(GetParam(), few_sizes(), 3000, random_records);
  check_sort_by_key<std::int64_t, std::uint8_t>(GetParam(), few_sizes(), std::int64_t{1} << 61,
                                                random_numbers<std::uint8_t>);
}

TEST_P(ordering, sorts_records_by_a_comparator) {
  sweep(GetParam(), edge_sizes(), [](auto at, std::size_t n) {
    const auto values = random_records(n);
    auto stable = at.hold(values);
    auto unstable = at.hold(values);
    yoke::stable_sort(policy(), stable.range(), yoke::portable(by_key{}));
    yoke::sort(policy(), unstable.range(), yoke::portable(by_key{}));
    EXPECT_TRUE(same(stable.values(), serial::sorted(values, by_key{})));
    const auto result = unstable.values();
    const auto by_tag = [](const record& a, const record& b) { return a.tag < b.tag; };
    EXPECT_TRUE(std::is_sorted(result.begin(), result.end(), by_key{}));
    EXPECT_TRUE(same(serial::sorted(result, by_tag), serial::sorted(values, by_tag)));
  });
}

TEST_P(ordering, sort_by_key_with_a_comparator) {
  const auto unsorted = random_records(70'001);
  const auto order = serial::sorted_order(unsorted, by_key{});
  auto keys = unsorted;
  auto positions = counting(keys.size());
  yoke::sort_by_key(policy(), keys, positions, yoke::portable(by_key{}));
  EXPECT_TRUE(same(keys, serial::gather(order, unsorted)));
  EXPECT_TRUE(same(positions, order));
}

TEST_P(ordering, a_zip_sorts_by_each_range_in_turn) {
  sweep(GetParam(), few_sizes(), [](auto at, std::size_t n) {
    const auto coarse = random_between(n, 0, 40, 1);
    const auto fine = random_between(n, 0, 1000, 2);
    const auto order =
        serial::sorted_order(serial::map(coarse, fine, [](int a, int b) { return (a * 1000) + b; }));
    auto a = at.hold(coarse);
    auto b = at.hold(fine);
    yoke::sort(policy(), yoke::views::zip(a.range(), b.range()));
    EXPECT_TRUE(same(a.values(), serial::gather(order, coarse)));
    EXPECT_TRUE(same(b.values(), serial::gather(order, fine)));
  });
}

TEST_P(ordering, sort_by_key_moves_a_zip_of_values) {
  sweep(GetParam(), few_sizes(), [](auto at, std::size_t n) {
    const auto unsorted = random_between(n, 0, 300);
    const auto weights = random_numbers<double>(n);
    const auto order = serial::sorted_order(unsorted);
    auto keys = at.hold(unsorted);
    auto a = at.hold(counting(n));
    auto b = at.hold(weights);
    yoke::sort_by_key(policy(), keys.range(), yoke::views::zip(a.range(), b.range()));
    EXPECT_TRUE(same(a.values(), order));
    EXPECT_TRUE(same(b.values(), serial::gather(order, weights)));
  });
}

template <typename T, typename Less = std::less<>>
std::vector<T> merged(const std::vector<T>& a, const std::vector<T>& b, Less less = {}) {
  std::vector<T> out(a.size() + b.size());
  std::merge(a.begin(), a.end(), b.begin(), b.end(), out.begin(), less);
  return out;
}

TEST_P(ordering, merges_ranges_of_any_two_sizes) {
  sweep(GetParam(), edge_sizes(), [](auto at, std::size_t n) {
    const auto cut = static_cast<std::size_t>(random_numbers<unsigned>(1, n)[0]) % (n + 1);
    const auto left = serial::sorted(random_between(cut, 0, 5000, 1));
    const auto right = serial::sorted(random_between(n - cut, 2000, 9000, 2));
    auto a = at.hold(left);
    auto b = at.hold(right);
    auto out = at.hold(blank(n + 2));
    yoke::merge(policy(), a.range(), b.range(), out.range());
    EXPECT_TRUE(same(out.values(), then_blank(merged(left, right), n + 2)));
  });
}

TEST_P(ordering, merge_takes_ties_from_the_first_range) {
  sweep(GetParam(), few_sizes(), [](auto at, std::size_t n) {
    const auto left = serial::sorted(random_records(n, 1), by_key{});
    const auto right = serial::sorted(random_records(n / 2, 2), by_key{});
    auto a = at.hold(left);
    auto b = at.hold(right);
    auto out = at.hold(blank<record>(n + (n / 2)));
    yoke::merge(policy(), a.range(), b.range(), out.range(), yoke::portable(by_key{}));
    EXPECT_TRUE(same(out.values(), merged(left, right, by_key{})));
  });
}

TEST_P(ordering, merge_puts_nans_last_and_takes_inputs_of_two_types) {
  const std::size_t n = quick() ? 20'011 : 3'000'017;
  auto left = awkward_floats<float>(n);
  auto right = awkward_floats<float>(n / 2);
  yoke::stable_sort(yoke::cpu, left);
  yoke::stable_sort(yoke::cpu, right);
  auto expected = left;
  expected.insert(expected.end(), right.begin(), right.end());
  yoke::stable_sort(yoke::cpu, expected);
  yoke::vector<float> out(expected.size(), yoke::uninitialized);
  yoke::merge(policy(), left, right, out);
  EXPECT_TRUE(same(to_host(out), expected));

  const auto narrow = serial::sorted(random_between(9001, 0, 5000));
  auto wide = blank<std::int64_t>(narrow.size() + 4000);
  yoke::merge(policy(), narrow, counting<std::int64_t>(4000), wide);
  EXPECT_TRUE(same(wide, merged(serial::convert<std::int64_t>(narrow), counting<std::int64_t>(4000))));
}

TEST_P(ordering, top_k_for_any_k) {
  sweep(GetParam(), few_sizes(), [](auto at, std::size_t n) {
    const auto values = random_between(n, -9000, 9000);
    const auto descending = serial::sorted(values, std::greater<>{});
    const std::vector<int> ascending(descending.rbegin(), descending.rend());
    auto in = at.hold(values);
    for (const std::size_t k : size_list{0, 1, 10, n / 2, n + 3}) {
      auto out = at.hold(blank(k));
      EXPECT_EQ(yoke::top_k(policy(), in.range(), out.range()), std::min(k, n));
      EXPECT_TRUE(same(out.values(), then_blank(front(descending, k), k)));
      EXPECT_EQ(yoke::top_k(policy(), in.range(), out.range(), std::less<>{}), std::min(k, n));
      EXPECT_TRUE(same(out.values(), then_blank(front(ascending, k), k)));
    }
    EXPECT_TRUE(same(in.values(), values));
  });
}

TEST_P(ordering, top_k_puts_nans_last) {
  const auto values = awkward_floats<float>(9001);
  const auto expected = serial::sorted(values, serial::nans_last<std::greater<>>{});
  auto nans_first = values;
  std::ranges::stable_partition(nans_first, [](float x) { return x != x; });
  for (const std::size_t k : size_list{7, 256, 1000}) {
    for (const auto& in : {values, nans_first}) {
      auto out = blank<float>(k);
      EXPECT_EQ(yoke::top_k(policy(), in, out), k);
      EXPECT_TRUE(same(out, front(expected, k)));
    }
  }
}

TEST_P(ordering, top_k_by_a_comparator_is_stable) {
  const auto values = random_records(quick() ? 20'011 : 400'009);
  const auto expected = serial::sorted(values, by_key{});
  for (const std::size_t k : size_list{1, 100, 300}) {
    auto out = blank<record>(k);
    EXPECT_EQ(yoke::top_k(policy(), values, out, yoke::portable(by_key{})), k);
    EXPECT_TRUE(same(out, front(expected, k)));
  }
}

template <typename Index, typename... Less>
void check_bounds(const target& on, const size_list& sizes, Less... less) {
  sweep(on, sizes, [&](auto at, std::size_t n) {
    const auto sorted = serial::sorted(random_between(n, 0, 3000), less...);
    const auto wanted = random_between((n / 2) + 5, -10, 3010, 1);
    auto haystack = at.hold(sorted);
    auto queries = at.hold(wanted);
    auto out = at.hold(blank<Index>(wanted.size()));
    std::vector<Index> lower;
    std::vector<Index> upper;
    for (const int query : wanted) {
      const auto found = std::equal_range(sorted.begin(), sorted.end(), query, less...);
      lower.push_back(static_cast<Index>(found.first - sorted.begin()));
      upper.push_back(static_cast<Index>(found.second - sorted.begin()));
    }
    yoke::lower_bound(on.policy, haystack.range(), queries.range(), out.range(), less...);
    EXPECT_TRUE(same(out.values(), lower));
    yoke::upper_bound(on.policy, haystack.range(), queries.range(), out.range(), less...);
    EXPECT_TRUE(same(out.values(), upper));
  });
}

TEST_P(ordering, bounds_of_many_queries) {
  check_bounds<std::size_t>(GetParam(), edge_sizes());
  check_bounds<int>(GetParam(), few_sizes(), std::greater<>{});
}

}  // namespace
}  // namespace yoke_test
