// What a function's body can use: random numbers and <cmath>.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

using function_bodies = policy_test;
YOKE_TEST_ON(function_bodies, all_targets());

using block = std::array<std::uint32_t, 4>;

std::uint32_t low_word(std::uint64_t x) { return static_cast<std::uint32_t>(x); }
std::uint32_t high_word(std::uint64_t x) { return static_cast<std::uint32_t>(x >> 32U); }

block philox(std::uint64_t seed, std::uint64_t stream, std::uint64_t number) {
  block words{low_word(number), high_word(number), low_word(stream), high_word(stream)};
  std::uint32_t key0 = low_word(seed);
  std::uint32_t key1 = high_word(seed);
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
    words = {high_word(second) ^ words[1] ^ key0, low_word(second), high_word(first) ^ words[3] ^ key1,
             low_word(first)};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  return words;
}

TEST(random_bits, match_the_known_answer_for_zero) {
  const block known{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8};
  auto rng = yoke::random(0, 0);
  EXPECT_EQ((block{rng(), rng(), rng(), rng()}), known);
  EXPECT_EQ(philox(0, 0, 0), known);
}

void check_random_bits(yoke::policy policy) {
  const std::uint64_t seed = 0x0123'4567'89AB'CDEF;
  const auto draw = YOKE_FN((std::size_t i, auto streams, auto out) {
    auto rng = yoke::random(seed, streams[i]);
    for (std::size_t j = 0; j < 12; ++j) out[(12 * i) + j] = rng();
  });
  const auto streams = random_numbers<std::uint64_t>(5003);
  auto out = blank<std::uint32_t>(12 * streams.size());
  yoke::for_each_index(policy, streams.size(), draw, yoke::read(streams), yoke::overwrite(out).per_index(12));
  std::vector<std::uint32_t> expected;
  for (const std::uint64_t stream : streams) {
    for (std::uint64_t number = 0; number < 3; ++number) {
      for (const std::uint32_t word : philox(seed, stream, number)) expected.push_back(word);
    }
  }
  EXPECT_TRUE(same(out, expected));
}

TEST_P(function_bodies, random_bits_are_philox) { check_random_bits(policy()); }

/// A draw of one of the distributions, scaled to [0, 1).
struct draw_fraction {
  int kind;

  YOKE_HOST_DEVICE double operator()(int stream) const {
    auto rng = yoke::random(2024, static_cast<std::uint64_t>(stream));
    if (kind == 0) return rng.uniform();
    if (kind == 1) return rng.uniform<double>();
    if (kind == 2) return rng.below(8U) * 0.125;
    return rng.below(3U << 30U) / 3221225472.0;
  }
};

TEST_P(function_bodies, random_draws_are_even_and_the_same_everywhere) {
  const auto streams = counting(80'000);
  for (const int kind : {0, 1, 2, 3}) {
    auto out = blank<double>(streams.size());
    yoke::transform(policy(), streams, out, yoke::portable(draw_fraction{kind}));
    EXPECT_TRUE(same(out, serial::map(streams, draw_fraction{kind})));
    const auto eighths = serial::map(out, [](double x) { return static_cast<int>(std::floor(x * 8)); });
    const auto counts = serial::histogram<int>(eighths, 8, 0, 8);
    EXPECT_EQ(serial::sum(counts), 80'000);
    for (const int count : counts) EXPECT_NEAR(count, 10'000, 500) << "kind " << kind;
  }
}

template <typename T, typename F>
void check_maths(yoke::policy policy, bool on_gpu, F f, long double (*exact)(long double)) {
  const auto in = serial::map(random_between<T>(50'021, 1, 1'000'000), [](T x) { return x / 50'000; });
  auto out = blank<T>(in.size());
  yoke::transform(policy, in, out, f);
  double worst = 0;
  for (std::size_t i = 0; i < in.size(); ++i) {
    ASSERT_TRUE(std::isfinite(out[i])) << "at " << in[i];
    const long double wanted = exact(in[i]);
    const T size = std::abs(static_cast<T>(wanted));
    const T ulp = std::nextafter(size, std::numeric_limits<T>::infinity()) - size;
    worst = std::max(worst, static_cast<double>(std::abs(out[i] - wanted) / ulp));
  }
  EXPECT_LE(worst, 4.0);
  if (on_gpu) return;
  auto one_thread = blank<T>(in.size());
  auto all_threads = one_thread;
  yoke::transform(yoke::seq, in, one_thread, f);
  yoke::transform(yoke::cpu, in, all_threads, f);
  EXPECT_TRUE(same(all_threads, one_thread));
}

template <typename T>
void check_maths_of(const target& on) {
  const auto exp_of = YOKE_FN((T x) { return std::exp(x); });
  const auto log_of = YOKE_FN((T x) { return std::log(x); });
  const auto sin_of = YOKE_FN((T x) { return std::sin(x); });
  const auto erf_of = YOKE_FN((T x) { return std::erf(x); });
  const auto pow_of = YOKE_FN((T x) { return std::pow(x, T{1.75}); });
  check_maths<T>(on.policy, on.is_gpu(), exp_of, [](long double x) { return std::exp(x); });
  check_maths<T>(on.policy, on.is_gpu(), log_of, [](long double x) { return std::log(x); });
  check_maths<T>(on.policy, on.is_gpu(), sin_of, [](long double x) { return std::sin(x); });
  check_maths<T>(on.policy, on.is_gpu(), erf_of, [](long double x) { return std::erf(x); });
  check_maths<T>(on.policy, on.is_gpu(), pow_of, [](long double x) { return std::pow(x, 1.75L); });
}

TEST_P(function_bodies, maths_is_within_4_ulp_whatever_the_thread_count) {
  check_maths_of<float>(GetParam());
  check_maths_of<double>(GetParam());
}

}  // namespace
}  // namespace yoke_test
