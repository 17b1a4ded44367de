// Functions and elements that only the CPU can take.
#include <algorithm>
#include <atomic>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

using host_only = policy_test;
YOKE_TEST_ON(host_only, cpu_targets());

/// Long enough to live on the heap, so that a lost or doubled element shows.
std::vector<std::string> random_strings(std::size_t n) {
  return serial::map(random_between(n, 0, 3000),
                     [](int x) { return std::to_string(x) + std::string(20, '.'); });
}

TEST_P(host_only, strings_are_sorted_and_compacted) {
  const auto is_low = [](const std::string& text) { return text[0] < '3'; };
  for (const std::size_t n : size_list{0, 1, 100, 40'009}) {
    const auto values = random_strings(n);
    std::vector<std::string> out(n);
    out.resize(yoke::copy_if(policy(), values, out, is_low));
    EXPECT_EQ(out, serial::filter(values, is_low));

    auto keys = values;
    auto positions = counting(n);
    yoke::sort_by_key(policy(), keys, positions);
    EXPECT_EQ(positions, serial::sorted_order(values));

    auto expected = serial::sorted(values);
    out = values;
    yoke::sort(policy(), out);
    EXPECT_EQ(out, expected);
    out.resize(yoke::unique(policy(), out));
    expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
    EXPECT_EQ(out, expected);
  }
}

TEST_P(host_only, strings_are_joined_in_order) {
  const auto values = random_strings(9001);
  EXPECT_EQ(yoke::reduce(policy(), values, std::string(">"), std::plus<>{}),
            std::accumulate(values.begin(), values.end(), std::string(">")));
  std::vector<std::string> out(200);
  yoke::inclusive_scan(policy(), front(values, 200), out);
  EXPECT_EQ(out, serial::inclusive_scan(front(values, 200)));
}

using box = std::unique_ptr<int>;

std::vector<int> unbox(const std::vector<box>& boxes) {
  std::vector<int> values(boxes.size());
  std::transform(boxes.begin(), boxes.end(), values.begin(), [](const box& x) { return x ? *x : -1; });
  return values;
}

TEST_P(host_only, elements_that_can_only_move) {
  auto values = random_between(70'001, 0, 1000);
  std::vector<box> boxes(values.size());
  const auto is_low = [](const box& x) { return *x < 300; };
  yoke::transform(policy(), values, boxes, [](int x) { return std::make_unique<int>(x); });
  const std::size_t count = yoke::stable_partition(policy(), boxes, is_low);
  EXPECT_EQ(count, serial::filter(values, below{300}).size());
  std::stable_partition(values.begin(), values.end(), below{300});
  EXPECT_TRUE(same(unbox(boxes), values));

  yoke::stable_sort(policy(), boxes, [](const box& a, const box& b) { return *a % 10 < *b % 10; });
  values = serial::sorted(values, [](int a, int b) { return a % 10 < b % 10; });
  EXPECT_TRUE(same(unbox(boxes), values));

  boxes.resize(yoke::remove_if(policy(), boxes, is_low));
  EXPECT_TRUE(same(unbox(boxes), serial::filter(values, std::not_fn(below{300}))));
}

TEST_P(host_only, complex_and_long_double_keep_their_meaning) {
  const auto values = random_between(20'011, -100, 100);
  const auto total = static_cast<double>(serial::sum(values));
  const auto points = serial::map(values, [](int x) { return std::complex<double>(x, -2 * x); });
  EXPECT_EQ(yoke::reduce(policy(), points), std::complex<double>(total, -2 * total));
  const std::vector<long double> fine{1, 0x1p-60L};
  EXPECT_EQ(yoke::reduce(policy(), fine), fine[0] + fine[1]);
}

TEST_P(host_only, a_lambda_may_capture_by_reference) {
  const auto values = random_numbers<int>(100'003);
  std::atomic<std::int64_t> total{0};
  yoke::for_each(policy(), values, [&](int x) { total += x; });
  EXPECT_EQ(total.load(), serial::sum(values));
}

TEST(seq_policy, runs_on_the_calling_thread) {
  const auto values = random_numbers<int>(300'007);
  const std::thread::id caller = std::this_thread::get_id();
  std::vector<int> seen;
  yoke::for_each(yoke::seq, values, [&](int x) {
    if (std::this_thread::get_id() == caller) seen.push_back(x);
  });
  EXPECT_TRUE(same(serial::sorted(seen), serial::sorted(values)));
}

/// Passes numbers through, except for one.
int refuse(int x) {
  if (x == 150'000) throw std::domain_error("refused");
  return x;
}

TEST_P(host_only, an_exception_reaches_the_caller) {
  const auto values = counting(200'003);
  auto out = blank(values.size());
  const auto pass = [](int x) { return refuse(x); };
  const auto odd = [](int x) { return refuse(x) % 2 == 1; };
  const auto passed = values | yoke::views::transform(pass);
  EXPECT_THROW(yoke::transform(policy(), values, out, pass), std::domain_error);
  EXPECT_THROW(static_cast<void>(yoke::reduce(policy(), passed)), std::domain_error);
  EXPECT_THROW(yoke::inclusive_scan(policy(), passed, out, yoke::maximum{}), std::domain_error);
  EXPECT_THROW(static_cast<void>(yoke::copy_if(policy(), values, out, odd)), std::domain_error);
  EXPECT_EQ(yoke::reduce(policy(), values), serial::sum(values));
}

TEST_P(host_only, a_comparator_that_throws_loses_no_element) {
  const auto values = random_strings(30'011);
  const auto expected = serial::sorted(values);
  std::atomic<int> fuse{0};
  const auto less = [&](const std::string& a, const std::string& b) {
    if (--fuse == 0) throw std::domain_error("refused");
    return a < b;
  };
  for (const int comparisons : {1, 1000, 100'000, 250'000}) {
    auto unstable = values;
    auto stable = values;
    fuse = comparisons;
    EXPECT_THROW(yoke::sort(policy(), unstable, less), std::domain_error);
    fuse = comparisons;
    EXPECT_THROW(yoke::stable_sort(policy(), stable, less), std::domain_error);
    EXPECT_EQ(serial::sorted(unstable), expected);
    EXPECT_EQ(serial::sorted(stable), expected);
  }
}

TEST_P(host_only, a_comparator_that_is_no_order_loses_no_element) {
  for (const std::size_t n : few_sizes()) {
    auto values = random_between(n, 0, 3000);
    const auto expected = serial::sorted(values);
    yoke::sort(policy(), values, [](int a, int b) { return (7 * a + 3 * b) % 5 < 2; });
    EXPECT_EQ(serial::sorted(values), expected);
  }
}

using gpu_refusal = gpu_test;

TEST_F(gpu_refusal, a_run_time_policy_with_a_plain_lambda_throws) {
  const yoke::policy chosen = yoke::gpu;
  auto values = counting(100);
  EXPECT_TRUE(throws({"for_each"}, [&] { yoke::for_each(chosen, values, [](int& x) { ++x; }); }));
  EXPECT_TRUE(same(values, counting(100)));
}

}  // namespace
}  // namespace yoke_test
