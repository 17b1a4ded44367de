// yoke::vector: its members, its guards, and the bytes that it moves.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

TEST(vector_basics, constructors) {
  EXPECT_TRUE(yoke::vector<int>().empty());
  EXPECT_TRUE(same(to_host(yoke::vector<int>(3)), {0, 0, 0}));
  EXPECT_TRUE(same(to_host(yoke::vector<int>(3, 7)), {7, 7, 7}));
  EXPECT_TRUE(same(to_host(yoke::vector<int>{3, 7}), {3, 7}));
  EXPECT_TRUE(same(to_host(yoke::vector<record>(random_records(99))), random_records(99)));
  EXPECT_EQ(yoke::vector<double>(5, yoke::uninitialized).size(), 5U);
}

TEST(vector_basics, a_freed_block_serves_one_new_vector_of_its_size) {
  constexpr std::size_t n = 100'003;
  const void* const freed = yoke::vector<int>(n, 7).read().data();
  const yoke::vector<int> first(n), second(n, 1);
  EXPECT_EQ(first.read().data(), freed);
  EXPECT_NE(second.read().data(), freed);
  yoke::trim();
  EXPECT_TRUE(same(to_host(first), std::vector<int>(n)));
}

TEST(vector_basics, large_ones_start_at_different_places_in_their_huge_pages) {
  const auto place = [](yoke::vector<char>& v) {
    return reinterpret_cast<std::uintptr_t>(v.write().data()) % (1U << 20);
  };
  yoke::vector<char> first(9'000'001, 'a'), second(9'000'002, 'b');
  EXPECT_NE(place(first), place(second));
  first.resize(20'000'000, 'c');
  yoke::trim();
  EXPECT_EQ(first.read()[9'000'000], 'a');
}

TEST(vector_basics, guards_act_like_spans) {
  yoke::vector<int> v{5, 3, 9, 1};
  {
    auto guard = v.subspan(1).write();
    EXPECT_EQ(guard.size(), 3U);
    std::sort(guard.begin(), guard.end());
    guard[0] = 2;
  }
  EXPECT_TRUE(same(to_host(v), {5, 2, 3, 9}));
  EXPECT_TRUE(same(to_host(v.subspan(1).subspan(1, 1)), {3}));
}

TEST(vector_basics, a_subspan_must_lie_inside) {
  yoke::vector<int> v(4);
  EXPECT_EQ(v.subspan(4).size(), 0U);
  EXPECT_TRUE(throws({"subspan"}, [&] { static_cast<void>(v.subspan(5)); }));
  EXPECT_TRUE(throws({"subspan"}, [&] { static_cast<void>(v.subspan(2, 3)); }));
}

using vectors = policy_test;
YOKE_TEST_ON(vectors, all_targets());

template <typename Range>
void mix(yoke::policy policy, Range&& range) {
  yoke::transform(policy, range, std::forward<Range>(range), yoke::portable(scramble{}));
}

void mix_part(std::vector<int>& model, std::size_t offset, std::size_t count) {
  for (std::size_t i = offset; i < offset + count; ++i) model[i] = scramble{}(model[i]);
}

TEST_P(vectors, a_borrowed_range_is_read_in_place) {
  const std::vector<int> values = counting(9001), none;
  const yoke::borrowed lent(values);
  EXPECT_EQ(yoke::reduce(policy(), lent), serial::sum(values));
  EXPECT_EQ(yoke::reduce(policy(), lent.subspan(9000)), values.back());
  EXPECT_EQ(lent.read().data(), values.data());
  EXPECT_EQ(yoke::reduce(policy(), yoke::borrowed(none)), 0);
  static_assert(!std::is_constructible_v<yoke::borrowed<const int>, std::vector<int>>);
  static_assert(!std::is_constructible_v<yoke::borrowed<const int>, const std::vector<int>>);
  static_assert(!std::is_constructible_v<yoke::borrowed<int>, const std::vector<int>&>);
}

TEST_P(vectors, a_borrowed_range_has_its_results_however_the_scope_ends) {
  std::vector<int> values = counting(9001), model = values;
  for (const bool fails : {false, true}) {
    try {
      const yoke::borrowed lent(values);
      mix(policy(), lent.subspan(100, 5000));
      mix(policy(), lent.subspan(3000));
      if (fails) throw std::domain_error("the program's own");
    } catch (const std::domain_error&) {
      EXPECT_TRUE(fails);
    }
    mix_part(model, 100, 5000);
    mix_part(model, 3000, 6001);
    EXPECT_TRUE(same(values, model));
  }
}

TEST_P(vectors, copies_are_independent_and_moves_keep_the_data) {
  const auto once = serial::map(counting(9001), scramble{});
  yoke::vector<int> first(counting(9001));
  mix(policy(), first);
  yoke::vector<int> copied = first;
  yoke::vector<int> assigned{1};
  assigned = first;
  mix(policy(), first);
  const yoke::vector<int> moved = std::move(first);
  EXPECT_TRUE(same(to_host(moved), serial::map(once, scramble{})));
  EXPECT_TRUE(same(to_host(copied), once));
  EXPECT_TRUE(same(to_host(assigned), once));
  copied.clear();
  EXPECT_TRUE(copied.empty());
}

TEST_P(vectors, follow_a_std_vector_through_random_steps) {
  auto model = random_numbers<int>(30'000);
  yoke::vector<int> v(model);
  for (const std::uint64_t bits : random_numbers<std::uint64_t>(quick() ? 60 : 600)) {
    const std::size_t offset = (bits >> 8U) % (model.size() + 1);
    const std::size_t count = (bits >> 32U) % (model.size() - offset + 1);
    const std::size_t new_size = (bits >> 8U) % 60'000;
    switch (bits % 8) {
      case 0:
        v.resize(new_size);
        model.resize(new_size);
        break;
      case 1:
        v.resize(new_size, 17);
        model.resize(new_size, 17);
        break;
      case 2: {
        auto guard = v.subspan(offset, count).write();
        for (int& x : guard) x = scramble{}(x);
        mix_part(model, offset, count);
        break;
      }
      case 3:
        ASSERT_TRUE(same(to_host(v.subspan(offset, count)),
                         std::vector<int>(model.data() + offset, model.data() + offset + count)));
        break;
      case 4:
        ASSERT_EQ(yoke::reduce(policy(), v), serial::sum(model));
        break;
      default:
        mix(bits % 8 == 5 ? yoke::cpu : policy(), v.subspan(offset, count));
        mix_part(model, offset, count);
    }
  }
  EXPECT_TRUE(same(to_host(v), model));
}

TEST_P(vectors, a_read_guard_allows_only_reading) {
  yoke::vector<int> v{1, 2, 3};
  {
    const auto guard = v.read();
    EXPECT_EQ(yoke::reduce(policy(), v), 6);
    EXPECT_TRUE(same(to_host(v), {1, 2, 3}));
    EXPECT_TRUE(throws({"fill", "guard"}, [&] { yoke::fill(policy(), v, 0); }));
    EXPECT_TRUE(throws({"guard"}, [&] { static_cast<void>(v.write()); }));
    EXPECT_TRUE(throws({"guard"}, [&] { v.resize(1000); }));
    EXPECT_EQ(guard[2], 3);
  }
  yoke::fill(policy(), v, 4);
  EXPECT_TRUE(same(to_host(v), {4, 4, 4}));
}

TEST_P(vectors, a_write_guard_allows_nothing) {
  yoke::vector<int> v{1, 2, 3};
  {
    auto guard = v.write();
    EXPECT_TRUE(throws({"reduce", "guard"}, [&] { static_cast<void>(yoke::reduce(policy(), v)); }));
    EXPECT_TRUE(throws({"guard"}, [&] { static_cast<void>(v.subspan(1).read()); }));
    guard[0] = 10;
  }
  EXPECT_EQ(yoke::reduce(policy(), v), 15);
}

class gpu_residency : public gpu_test {
 protected:
  static constexpr std::size_t n = 1U << 18U;
  static constexpr std::size_t bytes = n * sizeof(int);
  std::vector<int> model = random_numbers<int>(n);
  yoke::vector<int> v = yoke::vector<int>(model);

  void SetUp() override {
    need_gpu();
    last_ = yoke::gpu_usage();
  }

  /// Checks the traffic since the last check, allowing for results and flags.
  void expect_moved(std::size_t up, std::size_t down) {
    constexpr double slack = 256;
    const yoke::gpu_counters now = yoke::gpu_usage();
    EXPECT_NEAR(static_cast<double>(now.bytes_uploaded - last_.bytes_uploaded), static_cast<double>(up),
                slack);
    EXPECT_NEAR(static_cast<double>(now.bytes_downloaded - last_.bytes_downloaded), static_cast<double>(down),
                slack);
    last_ = now;
  }

  void mix_on_device() {
    mix(yoke::gpu, v);
    mix_part(model, 0, n);
  }

 private:
  yoke::gpu_counters last_;
};

TEST_F(gpu_residency, a_borrowed_range_goes_up_once) {
  const yoke::borrowed lent(model);
  for (int k = 0; k < 3; ++k) EXPECT_EQ(yoke::reduce(yoke::gpu, lent), serial::sum(model));
  expect_moved(bytes, 0);
}

TEST_F(gpu_residency, a_borrowed_range_that_is_written_comes_home_once) {
  {
    const yoke::borrowed lent(model);
    for (int k = 0; k < 3; ++k) mix(yoke::gpu, lent.subspan(0));
    expect_moved(bytes, 0);
  }
  expect_moved(0, bytes);
}

TEST_F(gpu_residency, data_moves_once_each_way) {
  mix_on_device();
  mix_on_device();
  expect_moved(bytes, 0);
  EXPECT_TRUE(same(to_host(v), model));
  expect_moved(0, bytes);
  EXPECT_EQ(yoke::reduce(yoke::gpu, v), serial::sum(model));
  EXPECT_EQ(yoke::reduce(yoke::cpu, v), serial::sum(model));
  expect_moved(0, 0);
}

TEST_F(gpu_residency, only_the_part_in_use_moves) {
  mix(yoke::gpu, v.subspan(n / 4, n / 4));
  mix_part(model, n / 4, n / 4);
  expect_moved(bytes / 4, 0);
  mix_on_device();
  expect_moved(3 * bytes / 4, 0);
  mix(yoke::cpu, v.subspan(n / 2, n / 8));
  mix_part(model, n / 2, n / 8);
  expect_moved(0, bytes / 8);
  EXPECT_EQ(yoke::reduce(yoke::gpu, v), serial::sum(model));
  expect_moved(bytes / 8, 0);
}

void number_on_device(yoke::vector<int>& v) {
  const auto number = YOKE_FN((std::size_t i, auto out) { out[i] = static_cast<int>(i); });
  yoke::for_each_index(yoke::gpu, v.size(), number, yoke::overwrite(v));
}

TEST_F(gpu_residency, contents_that_are_replaced_never_move) {
  number_on_device(v);
  expect_moved(0, 0);
  yoke::vector<int> fresh(n, yoke::uninitialized);
  yoke::copy(yoke::gpu, v, fresh);
  yoke::fill(yoke::cpu, v, 3);
  expect_moved(0, 0);
  EXPECT_TRUE(same(to_host(fresh), counting(n)));
}

TEST_F(gpu_residency, resize_and_swap_happen_where_the_data_is) {
  mix_on_device();
  expect_moved(bytes, 0);
  yoke::vector<int> other{1, 2};
  v.resize(3 * n, 5);
  v.resize(4 * n, yoke::uninitialized);
  v.resize(2 * n);
  v.swap(other);
  model.resize(2 * n, 5);
  EXPECT_EQ(yoke::reduce(yoke::gpu, other), serial::sum(model));
  expect_moved(0, 0);
  EXPECT_TRUE(same(to_host(other), model));
  EXPECT_TRUE(same(to_host(v), {1, 2}));
}

TEST_F(gpu_residency, the_default_policy_goes_to_the_data) {
  yoke::vector<int> large(16 * n, yoke::uninitialized);
  number_on_device(large);
  EXPECT_EQ(yoke::reduce(large), serial::sum(counting(16 * n)));
  expect_moved(0, 0);
}

TEST_F(gpu_residency, queued_calls_do_not_wait) {
  yoke::vector<std::int64_t> total(1);
  const auto step = [&] {
    mix_on_device();
    yoke::reduce_into(yoke::gpu, v, total);
  };
  step();
  const yoke::gpu_counters before = yoke::gpu_usage();
  for (int i = 0; i < 20; ++i) step();
  EXPECT_EQ(yoke::gpu_usage().waits, before.waits);
  EXPECT_EQ(yoke::gpu_usage().calls, before.calls + 40);
  EXPECT_TRUE(same(to_host(total), {serial::sum(model)}));
}

TEST_F(gpu_residency, destruction_comes_after_queued_work) {
  for (int i = 0; i < 20; ++i) {
    {
      yoke::vector<int> temporary(model);
      mix(yoke::gpu, temporary);
      yoke::copy(yoke::gpu, temporary, v);
    }
    yoke::vector<int> reuses_the_memory(n, -1);
    mix(yoke::gpu, reuses_the_memory);
  }
  EXPECT_TRUE(same(to_host(v), serial::map(model, scramble{})));
}

TEST_F(gpu_residency, trim_frees_memory_and_keeps_data) {
  mix_on_device();
  yoke::trim();
  const std::uint64_t before = yoke::gpu_usage().bytes_held;
  EXPECT_GE(before, bytes);
  {
    yoke::vector<int> temporary(model);
    yoke::sort(yoke::gpu, temporary);
    EXPECT_GE(yoke::gpu_usage().bytes_held, before + bytes);
  }
  yoke::wait();
  yoke::trim();
  EXPECT_LE(yoke::gpu_usage().bytes_held, before);
  EXPECT_TRUE(same(to_host(v), model));
}

TEST_F(gpu_residency, a_bad_index_in_a_queued_call_throws_at_the_wait) {
  const yoke::vector<int> indices{0, -1};
  yoke::vector<int> out(2);
  yoke::gather(yoke::gpu, indices, v, out);
  EXPECT_TRUE(throws({"gather", "index"}, [] { yoke::wait(); }));
  EXPECT_NO_THROW(yoke::wait());
  EXPECT_EQ(yoke::reduce(yoke::gpu, v), serial::sum(model));
}

}  // namespace
}  // namespace yoke_test
