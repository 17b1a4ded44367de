// Calls from threads, parallel regions, other calls, child processes and globals.
#include <sys/wait.h>
#include <unistd.h>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

/// Whether a sort, a scan and a sum come out right.
bool calls_work(yoke::policy policy, std::uint64_t seed, std::size_t n = 70'001) {
  const auto values = random_between(n, -1000, 1000, seed);
  yoke::vector<int> resident(values);
  auto totals = blank(n);
  yoke::sort(policy, resident);
  yoke::inclusive_scan(policy, resident, totals);
  return totals == serial::inclusive_scan(serial::sorted(values)) &&
         yoke::reduce(policy, values) == serial::sum(values);
}

using concurrency = policy_test;
YOKE_TEST_ON(concurrency, all_targets());

TEST_P(concurrency, many_threads_call_at_once_and_share_an_input) {
  const auto values = random_numbers<int>(200'003);
  const yoke::vector<int> shared(values);
  std::atomic<int> right{0};
  {
    std::vector<std::jthread> threads(8);
    for (std::size_t t = 0; t < threads.size(); ++t) {
      threads[t] = std::jthread([&, t] {
        for (std::size_t round = 0; round < 3; ++round) {
          if (yoke::reduce(policy(), shared) == serial::sum(values) && calls_work(policy(), (3 * t) + round))
            ++right;
        }
      });
    }
  }
  EXPECT_EQ(right.load(), 24);
}

int count_right_in_openmp(yoke::policy policy) {
  int right = 0;
#pragma omp parallel for num_threads(3) reduction(+ : right)
  for (std::uint64_t seed = 0; seed < 6; ++seed) right += calls_work(policy, seed) ? 1 : 0;
  return right;
}

TEST_P(concurrency, calls_inside_an_openmp_region) { EXPECT_EQ(count_right_in_openmp(policy()), 6); }

TEST_P(concurrency, calls_inside_another_call) {
  std::atomic<int> right{0};
  yoke::for_each(yoke::cpu, counting<std::uint64_t>(200'000), [&](std::uint64_t i) {
    if (i % 50'000 == 0 && calls_work(policy(), i)) ++right;
  });
  EXPECT_EQ(right.load(), 4);
}

/// Neither the parent's threads nor its CUDA context exist in the child.
void check_calls_after_fork(yoke::policy in_parent) {
  ASSERT_TRUE(calls_work(in_parent, 0, 500'009));
  const pid_t child = fork();
  ASSERT_NE(child, -1);
  if (child == 0) {
    alarm(30);
    std::_Exit(calls_work(yoke::cpu, 1, 500'009) && calls_work(yoke::fastest, 2, 500'009) ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(calls_work(in_parent, 3));
}

TEST_P(concurrency, calls_in_a_forked_child) {
  if (quick()) GTEST_SKIP();
  check_calls_after_fork(policy());
}

/// Makes calls before main and after it. A wrong answer after it fails the process.
struct global_caller {
  static constexpr std::size_t n = 300'007;
  bool worked = calls_work(yoke::fastest, 0, n);
  bool started_cuda = yoke::gpu_usage().started;
  yoke::vector<int> kept = yoke::vector<int>(counting(n));

  global_caller() = default;
  global_caller(const global_caller&) = delete;
  global_caller& operator=(const global_caller&) = delete;
  ~global_caller() {
    if (calls_work(yoke::fastest, 1, n) && yoke::reduce(kept) == serial::sum(counting(n))) return;
    static_cast<void>(std::fputs("A call in the destructor of a global gave a wrong answer.\n", stderr));
    std::_Exit(1);
  }
};

const global_caller global;  // NOLINT(cert-err58-cpp): running before main is the point.

TEST_P(concurrency, globals_make_calls_on_the_host_and_outlive_the_device) {
  EXPECT_TRUE(global.worked);
  EXPECT_FALSE(global.started_cuda);
  EXPECT_EQ(yoke::reduce(policy(), global.kept), serial::sum(counting(global_caller::n)));
}

}  // namespace
}  // namespace yoke_test
