// A program built without nvcc: its own functions stay on the CPU, and built-in calls reach the GPU.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "support/mixed_compilers.hpp"
#include "support/support.hpp"

namespace yoke_test {
namespace {

using without_nvcc = policy_test;
YOKE_TEST_ON(without_nvcc, all_targets());

template <typename T>
void check_built_in_calls(const target& on) {
  constexpr std::size_t n = 20'011;
  const auto values = random_between<T>(n, 0, 100);
  const std::uint64_t calls = yoke::gpu_usage().calls;
  yoke::vector<T> data(n);
  auto keys = values;
  auto positions = counting(n);
  auto counts = blank(7);
  yoke::copy(on.policy, values, data);
  yoke::sort(on.policy, data, std::greater<>{});
  EXPECT_TRUE(same(to_host(data), serial::sorted(values, std::greater<>{})));
  EXPECT_EQ(static_cast<std::int64_t>(yoke::reduce(on.policy, data)),
            serial::sum(serial::convert<int>(values)));
  yoke::sort_by_key(on.policy, keys, positions);
  EXPECT_TRUE(same(positions, serial::sorted_order(values)));
  yoke::histogram(on.policy, values, counts, T{0}, T{112});
  EXPECT_EQ(serial::sum(counts), static_cast<std::int64_t>(n));
  yoke::fill(on.policy, data, T{3});
  EXPECT_TRUE(same(to_host(data), std::vector<T>(n, T{3})));
  if constexpr (sizeof(T) >= 4) {
    yoke::inclusive_scan(on.policy, values, data);
    EXPECT_TRUE(same(to_host(data), serial::inclusive_scan(values)));
    yoke::exclusive_scan(on.policy, values, data, T{2});
    EXPECT_TRUE(same(to_host(data), serial::exclusive_scan(values, T{2})));
  }
  if (on.is_gpu()) {
    EXPECT_GE(yoke::gpu_usage().calls, calls + 6);
  }
}

// Lanes that shared an array would show here: the first with g++ on AVX-512, and the second with clang 19.
TEST(vector_lanes, have_their_own_local_arrays) {
  const auto check = [](const auto& f) {
    auto values = random_between(1001, 0, 1'000'000);
    const auto expected = serial::map(values, [&](int x) {
      const volatile int alone = x;
      return f(int{alone});
    });
    yoke::transform(yoke::seq, values, values, f);
    EXPECT_TRUE(same(values, expected));
  };
  check(YOKE_FN((int x) {
    int turned[2];
    turned[x & 1] = x;
    turned[1 - (x & 1)] = x >> 3;
    return turned[(x >> 1) & 1];
  }));
  check(YOKE_FN((int x) {
    const int table[] = {x, x * 3, x >> 2, x ^ 77};
    return table[x & 3];
  }));
}

TEST_P(without_nvcc, built_in_calls_on_numbers) {
  check_built_in_calls<std::uint8_t>(GetParam());
  check_built_in_calls<std::int16_t>(GetParam());
  check_built_in_calls<int>(GetParam());
  check_built_in_calls<std::uint64_t>(GetParam());
  check_built_in_calls<float>(GetParam());
  check_built_in_calls<double>(GetParam());
}

TEST_P(without_nvcc, sums_follow_the_one_order) {
  const auto values = random_numbers<float>(300'007);
  EXPECT_EQ(yoke::reduce(policy(), values), serial::ordered_sum(values));
}

TEST(own_functions, run_on_the_cpu_and_do_not_contract) {
  const auto values = random_numbers<float>(300'007);
  const auto square = YOKE_FN((float x) { return x * x; });
  EXPECT_EQ(yoke::reduce(values | yoke::views::transform(square)),
            serial::ordered_sum(serial::map(values, values, std::multiplies<>{})));
}

TEST(own_functions, use_maths_whatever_the_thread_count) {
  const auto values = serial::map(random_numbers<float>(100'003), [](float x) { return x / 100; });
  const auto grow = YOKE_FN((float x) { return std::exp(x); });
  auto one_thread = blank<float>(values.size());
  auto all_threads = one_thread;
  yoke::transform(yoke::seq, values, one_thread, grow);
  yoke::transform(yoke::cpu, values, all_threads, grow);
  EXPECT_TRUE(same(all_threads, one_thread));
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_FLOAT_EQ(one_thread[i], static_cast<float>(std::exp(double{values[i]})));
  }
}

using gpu_without_nvcc = gpu_test;

TEST_F(gpu_without_nvcc, each_compilers_code_keeps_its_own_path) {
  auto values = counting(1000);
  EXPECT_TRUE(throws({"transform", "nvcc"},
                     [&] { yoke::transform(yoke::gpu, values, values, yoke::portable(scramble{})); }));
  EXPECT_TRUE(same(values, counting(1000)));
#ifdef YOKE_TEST_MIXED_COMPILERS
  scramble_through_nvcc(values);
  EXPECT_TRUE(same(values, serial::map(counting(1000), scramble{})));
#endif
}

}  // namespace
}  // namespace yoke_test
