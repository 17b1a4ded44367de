// Teams and their pool, with more threads than a small machine has cores, so that helpers come late or never.
#include "yoke/cpu/team.hpp"

#include <gtest/gtest.h>
#include <omp.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <numeric>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "cpu/cores.hpp"

namespace yoke::detail {
namespace {

/// Calls `check(workers, pieces)` for many teams. Now and then it lets the helpers fall asleep.
template <class Check>
void for_random_teams(const Check& check) {
  std::mt19937 bits(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): the same cases in every run
  for (int round = 0; round < 300 && !testing::Test::HasFailure(); ++round) {
    team workers({.threads = static_cast<int>(1 + bits() % 19), .balance = bits() % 2 == 0});
    const std::size_t pieces = bits() % 70;
    SCOPED_TRACE(testing::Message() << workers.threads << " threads, " << pieces << " pieces");
    check(workers, pieces);
    if (round % 50 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST(team, each_piece_runs_once_and_a_worker_runs_one_at_a_time) {
  for_random_teams([](team& workers, std::size_t pieces) {
    for (const team::order how : {team::order::any, team::order::in_turn}) {
      std::vector<int> runs(pieces);
      std::vector<std::atomic<bool>> busy(static_cast<std::size_t>(workers.threads));
      workers.run(pieces, how, [&](std::size_t k, int worker) {
        std::atomic<bool>& own = busy.at(static_cast<std::size_t>(worker));
        runs.at(k) += own.exchange(true) ? 100 : 1;
        own = false;
      });
      EXPECT_EQ(runs, std::vector<int>(pieces, 1));
    }
  });
}

TEST(team, a_chain_passes_through_the_pieces_in_order) {
  for_random_teams([](team& workers, std::size_t pieces) {
    constexpr std::size_t length = 3;
    const std::size_t n = pieces * length - pieces % length;
    chain<std::vector<std::size_t>> passed(workers, length);
    const auto note = [&](std::size_t begin, std::size_t end, int /*worker*/) {
      passed.pass(begin, end, [&](std::vector<std::size_t>& so_far) { so_far.push_back(begin / length); });
    };
    workers.for_ranges_of(length, n, note, team::order::in_turn);
    std::vector<std::size_t> expected(pieces);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(passed.state(n), expected);
  });
}

TEST(team, a_piece_that_throws_releases_those_that_wait_for_it) {
  for_random_teams([](team& workers, std::size_t pieces) {
    chain<int> passed(workers, 1);
    const auto piece = [&](std::size_t k, int /*worker*/) {
      if (k == pieces / 2) throw std::range_error("from a piece");
      passed.pass(k, k + 1, [](int& /*state*/) {});
    };
    EXPECT_THROW(workers.run(pieces + 1, team::order::in_turn, piece), std::range_error);
  });
}

/// Runs `f(share)` on the caller and on a helper, which the caller waits for.
template <class F>
void on_two_threads(const F& f) {
  std::atomic<bool> begun{false};
  const auto share = [&](int k) {
    if (k == 1) begun = true;
    while (!begun) std::this_thread::yield();
    f(k);
  };
  static pool& own = *new pool;
  own.run(shares_of(2, share));
}

TEST(pool, a_helper_wakes_and_leaves_signals_and_cores_to_the_program) {
  for (int round = 0; round < 3; ++round) {
    on_two_threads([](int k) {
      if (k == 0) return;
      sigset_t blocked;
      pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
      EXPECT_EQ(sigismember(&blocked, SIGINT), 1);
      EXPECT_EQ(sigismember(&blocked, SIGSEGV), 0);
      EXPECT_EQ(omp_get_max_threads(), 1);
      EXPECT_TRUE(in_parallel_region());
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

TEST(team, leaves_the_callers_openmp_setting_as_it_was) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(5);
  team({.threads = 2}).run(2, team::order::any, [](std::size_t /*k*/, int /*worker*/) {
    EXPECT_TRUE(in_parallel_region());
  });
  EXPECT_EQ(omp_get_max_threads(), 5);
  EXPECT_FALSE(in_parallel_region());
  omp_set_num_threads(before);
}

}  // namespace
}  // namespace yoke::detail
