// Behaviour that depends on the environment or on a fresh process. Each suite is a run of its own.
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

/// Enough work for a GPU to be worth asking about.
void check_default_sort(std::size_t n) {
  auto values = random_permutation(n);
  yoke::sort(values);
  EXPECT_TRUE(same(values, counting(n)));
}

class fresh_process : public testing::Test {
 protected:
  void SetUp() override { need_variable("YOKE_TEST_ALONE", "1"); }
};

TEST_F(fresh_process, small_calls_never_start_cuda) {
  const auto values = random_between(100, 0, 100);
  auto out = blank(100);
  for (int round = 0; round < 2000; ++round) {
    yoke::vector<int> resident(values);
    yoke::transform(resident, resident, yoke::portable(scramble{}));
    yoke::sort(resident);
    yoke::inclusive_scan(values, out);
    ASSERT_EQ(yoke::reduce(values), out.back());
  }
  yoke::wait();
  yoke::trim();
  EXPECT_FALSE(yoke::gpu_usage().started);
}

class hidden_devices : public testing::Test {
 protected:
  void SetUp() override { need_variable("CUDA_VISIBLE_DEVICES", "-1"); }
};

TEST_F(hidden_devices, are_explained) {
  const auto all = yoke::devices();
  ASSERT_EQ(all.size(), 2U);
  EXPECT_EQ(all[0].id, "cpu");
  EXPECT_GE(all[0].cores, 1);
  EXPECT_EQ(all[0].problem, "");
  EXPECT_EQ(all[1].id, "gpu");
  EXPECT_NE(all[1].problem, "");
}

TEST_F(hidden_devices, fail_a_forced_call_and_not_a_default_one) {
  const auto original = random_numbers<int>(1000);
  auto values = original;
  EXPECT_TRUE(throws({"sort"}, [&] { yoke::sort(yoke::gpu, values); }));
  EXPECT_TRUE(same(values, original));
  check_default_sort(3'000'000);
}

class wrong_devices : public testing::Test {
 protected:
  void SetUp() override { need_variable("YOKE_DEVICES", "tpu"); }
};

TEST_F(wrong_devices, are_an_error_that_lists_the_right_ones) {
  EXPECT_TRUE(throws({"YOKE_DEVICES", "tpu", "cpu", "gpu0"}, [] { check_default_sort(3'000'000); }));
}

class only_cpu : public testing::Test {
 protected:
  void SetUp() override { need_variable("YOKE_DEVICES", "cpu"); }
};

TEST_F(only_cpu, large_calls_never_start_cuda) {
  for (int round = 0; round < 3; ++round) check_default_sort(5'000'000);
  EXPECT_FALSE(yoke::gpu_usage().started);
}

/// For SetUp: a setting and a GPU.
void need_gpu_with(const char* name, const char* value) {
  need_variable(name, value);
  if (!testing::Test::IsSkipped()) need_gpu();
}

class gpu_only : public testing::Test {
 protected:
  void SetUp() override { need_gpu_with("YOKE_DEVICES", "gpu"); }
};

TEST_F(gpu_only, takes_every_default_call_that_can_run_there) {
  const std::uint64_t before = yoke::gpu_usage().calls;
  check_default_sort(1000);
  const std::uint64_t after = yoke::gpu_usage().calls;
  EXPECT_GT(after, before);
  auto values = counting(3);
  yoke::for_each(values, [](int& x) { x += 5; });
  EXPECT_EQ(yoke::reduce(yoke::cpu, values), 18);
  EXPECT_EQ(yoke::gpu_usage().calls, after);
}

class gpu_capped : public testing::Test {
 protected:
  static constexpr std::size_t cap = std::size_t{64} << 20U;
  static constexpr std::size_t too_many = 20'000'003;

  void SetUp() override { need_gpu_with("YOKE_GPU_MEMORY", "64M"); }
  void TearDown() override { EXPECT_LE(yoke::gpu_usage().bytes_held, cap); }
};

TEST_F(gpu_capped, host_data_larger_than_the_cap_streams_through) {
  const auto values = random_between(too_many, -100, 100);
  auto out = blank(too_many);
  const auto kept = serial::filter(values, below{80});
  EXPECT_EQ(yoke::copy_if(yoke::gpu, values, out, yoke::portable(below{80})), kept.size());
  EXPECT_TRUE(same(out, then_blank(kept, too_many)));
  yoke::transform(yoke::gpu, values, out, yoke::portable(scramble{}));
  EXPECT_TRUE(same(out, serial::map(values, scramble{})));
  yoke::inclusive_scan(yoke::gpu, values, out);
  EXPECT_TRUE(same(out, serial::inclusive_scan(values)));
  EXPECT_EQ(yoke::reduce(yoke::gpu, values), serial::sum(values));
  auto counts = blank(7);
  yoke::histogram(yoke::gpu, values, counts, -100, 100);
  EXPECT_TRUE(same(counts, serial::histogram<int>(values, 7, -100, 100)));
}

TEST_F(gpu_capped, a_vector_that_fills_the_gpu_survives_calls_that_do_not_fit) {
  // The data fits under the cap, and is current only on the GPU.
  constexpr std::size_t n = 10'000'000;
  const auto values = random_permutation(n);
  yoke::vector<int> resident(n, yoke::uninitialized);
  yoke::copy(yoke::gpu, values, resident);
  auto out = blank(n);
  yoke::gather(yoke::gpu, values, resident, out);
  EXPECT_TRUE(same(out, serial::gather(values, values)));
  yoke::copy(yoke::gpu, resident, out);
  EXPECT_TRUE(same(out, values));
  yoke::sort(resident);
  EXPECT_TRUE(same(to_host(resident), counting(n)));
}

class gpu_fault : public testing::Test {
 protected:
  void SetUp() override { need_gpu_with("YOKE_TEST_ALONE", "1"); }
};

struct trap_on_device {
  YOKE_HOST_DEVICE int operator()(int x) const {
#ifdef __CUDA_ARCH__
    if (x == 777) __trap();
#endif
    return x;
  }
};

TEST_F(gpu_fault, throws_at_the_wait_and_loses_only_what_was_there) {
  const yoke::vector<int> in(counting(5000));
  yoke::vector<int> out(in.size());
  yoke::transform(yoke::gpu, in, out, yoke::portable(trap_on_device{}));
  EXPECT_TRUE(throws({"transform", "process_test.cpp"}, [] { yoke::wait(); }));
  EXPECT_TRUE(throws({}, [&] { static_cast<void>(out.read()); }));
  EXPECT_TRUE(throws({}, [&] { static_cast<void>(yoke::reduce(yoke::cpu, out)); }));
  EXPECT_TRUE(same(to_host(in), counting(5000)));
  check_default_sort(3'000'000);
}

#ifdef __CUDACC__
using gpu_reset = gpu_fault;

TEST_F(gpu_reset, is_an_error_and_not_a_crash) {
  yoke::vector<int> stranded(counting(5000));
  yoke::sort(yoke::gpu, stranded);
  ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
  EXPECT_TRUE(throws({"reset"}, [&] { static_cast<void>(yoke::reduce(yoke::gpu, stranded)); }));
  EXPECT_TRUE(throws({"lost"}, [&] { static_cast<void>(stranded.read()); }));
  check_default_sort(3'000'000);
}
#endif

}  // namespace
}  // namespace yoke_test
