// Mixed calls from 16 threads while allocations fail. Each call is right, or throws and loses no element.
#include <malloc.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <new>
#include <optional>
#include <random>
#include <thread>

#include "failing_allocations.hpp"
#include "support/support.hpp"

namespace yoke_test {
namespace {

using numbers = std::vector<int>;

std::atomic<unsigned long long> calls{0};

/// Whether `call` ran, rather than running out of memory.
template <class F>
bool runs(F call) {
  std::optional<yoke::error> refusal;
  bool ran = false;
  ++calls;
  spare_this_thread(false);
  try {
    call();
    ran = true;
  } catch (const std::bad_alloc&) {
    ran = false;
  } catch (const yoke::error& failure) {
    refusal = failure;
  }
  spare_this_thread(true);
  if (refusal) {
    EXPECT_NE(std::string_view(refusal->what()).find("memory"), std::string_view::npos) << refusal->what();
  }
  return ran;
}

void sum(yoke::policy policy, const numbers& values) {
  std::int64_t total = 0;
  EXPECT_TRUE(!runs([&] { total = yoke::reduce(policy, values); }) || total == serial::sum(values));
}

void scan(yoke::policy policy, const numbers& values) {
  numbers totals(values.size());
  const bool ran = runs([&] { yoke::inclusive_scan(policy, values, totals); });
  EXPECT_TRUE(!ran || totals == serial::inclusive_scan(values));
}

void sort(yoke::policy policy, const numbers& values) {
  numbers keys = values;
  const bool ran = runs([&] { yoke::sort(policy, keys); });
  EXPECT_TRUE((ran ? keys : serial::sorted(keys)) == serial::sorted(values));
}

void sort_by_key(yoke::policy policy, const numbers& values) {
  numbers keys = values;
  numbers places = counting<int>(values.size());
  numbers copies = values;
  const bool ran = runs([&] { yoke::sort_by_key(policy, keys, yoke::views::zip(places, copies)); });
  EXPECT_TRUE(keys == serial::gather(places, values) && copies == keys);
  EXPECT_TRUE(ran ? places == serial::sorted_order(values)
                  : serial::sorted(places) == counting<int>(keys.size()));
}

void sort_vectors_by_key(yoke::policy policy, const numbers& values) {
  yoke::vector<int> keys(values), places(counting<int>(values.size()));
  runs([&] { yoke::sort_by_key(policy, keys, places); });
  EXPECT_TRUE(to_host(keys) == serial::gather(to_host(places), values));
}

void histogram(yoke::policy policy, const numbers& values) {
  std::vector<unsigned> counts(50);
  const bool ran = runs([&] { yoke::histogram(policy, values, counts, -1000, 1000); });
  EXPECT_TRUE(!ran || counts == serial::histogram<unsigned>(values, counts.size(), -1000, 1000));
}

void partition(yoke::policy /*policy*/, const numbers& values) {
  const auto is_even = [](int each) { return each % 2 == 0; };
  numbers moved = values;
  numbers wanted = values;
  std::ranges::stable_partition(wanted, is_even);
  const bool ran = runs([&] { yoke::stable_partition(moved, is_even); });
  EXPECT_TRUE(ran ? moved == wanted : serial::sorted(moved) == serial::sorted(values));
}

void top(yoke::policy /*policy*/, const numbers& values) {
  numbers best(std::min<std::size_t>(values.size(), values.size() % 2 == 0 ? 10 : 300));
  const bool ran = runs([&] { yoke::top_k(values, best); });
  EXPECT_TRUE(!ran || best == front(serial::sorted(values, std::greater<>{}), best.size()));
}

void resident(yoke::policy policy, const numbers& values) {
  yoke::vector<int> kept(values);
  const bool sorted = runs([&] { yoke::sort(policy, kept); });
  const bool grown = runs([&] { kept.resize(values.size() + 1000, 2000); });
  numbers wanted = serial::sorted(values);
  wanted.resize(values.size() + (grown ? 1000 : 0), 2000);
  EXPECT_TRUE((sorted ? to_host(kept) : serial::sorted(to_host(kept))) == wanted);
}

void mix_calls(const std::vector<yoke::policy>& policies, double seconds) {
  constexpr void (*steps[])(yoke::policy, const numbers&) = {
      sum, scan, sort, sort_by_key, histogram, partition, top, resident, sort_vectors_by_key};
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  static std::atomic<unsigned> seeds{0};
  std::vector<std::jthread> threads(16);
  for (std::jthread& each : threads) {
    each = std::jthread([&] {
      spare_this_thread(true);
      std::mt19937 random(seeds++);
      for (int turn = 0; turn < 40 || std::chrono::steady_clock::now() < end; ++turn) {
        const std::size_t size = random() % (std::size_t{1} << random() % 19);
        steps[random() % std::size(steps)](policies[random() % policies.size()],
                                           random_between(size, -1000, 1000, random()));
        if (testing::Test::HasFailure()) return;
      }
    });
  }
}

/// Unlike `live_allocations`, this has the vectors' blocks and scratch in it.
std::ptrdiff_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::ptrdiff_t>(heap.uordblks + heap.hblkhd);
}

/// The planner keeps `records` at most: one for each site, size and route that it meets.
void soak(const std::vector<yoke::policy>& policies, std::ptrdiff_t records) {
  const char* const given = std::getenv("YOKE_SOAK_SECONDS");
  spare_this_thread(true);
  mix_calls(policies, 0);
  yoke::trim();
  const std::ptrdiff_t before = live_allocations();
  const std::ptrdiff_t bytes_before = heap_bytes();
  for (const unsigned many : {3, 20, 200}) {
    fail_one_allocation_in(many);
    mix_calls(policies, given == nullptr ? 0 : std::atof(given) / 3);
  }
  fail_one_allocation_in(0);
  yoke::wait();
  yoke::trim();
  std::printf("In %llu calls, %llu allocations failed; %td more are live, and %td more bytes\n", calls.load(),
              static_cast<unsigned long long>(failed_allocations()), live_allocations() - before,
              heap_bytes() - bytes_before);
  EXPECT_GT(failed_allocations(), 50U);
  EXPECT_LT(live_allocations() - before, records);
  EXPECT_LT(heap_bytes() - bytes_before, 400'000);
}

TEST(soak, on_the_cpu) { soak({yoke::fastest, yoke::cpu, yoke::seq, yoke::split}, 600); }

TEST(soak, with_a_gpu) {
  need_gpu();
  if (IsSkipped() || HasFailure()) return;
  soak({yoke::fastest, yoke::cpu, yoke::gpu, yoke::gpu, yoke::split}, 1500);
}

TEST(soak, with_a_gpu_rows_stay_whole_whichever_allocation_fails) {
  need_gpu();
  if (IsSkipped() || HasFailure()) return;
  spare_this_thread(true);
  // The second is too large to go to a GPU in one piece.
  for (const std::size_t size : {1000, 180'000}) {
    const numbers values = random_between(size, -1000, 1000);
    for (const auto step : {sort_by_key, sort_vectors_by_key}) {
      for (const yoke::policy policy : {yoke::policy(yoke::gpu), yoke::split}) {
        std::uint64_t before = UINT64_MAX;
        for (int others = 0; failed_allocations() != before && !HasFailure(); ++others) {
          before = failed_allocations();
          fail_allocation_after(others);
          step(policy, values);
          fail_allocation_after(-1);
        }
      }
    }
  }
}

}  // namespace
}  // namespace yoke_test
