#include <algorithm>
#include <cstdint>
#include <vector>
#include <yoke/by_worker.hpp>

#include "devices.hpp"

namespace {

/// So that sums carry between their halves, and wrap.
constexpr std::uint64_t spread = 0x9E3779B97F4A7C15;

struct visits {
  std::vector<int> by_index;
  std::vector<std::uint64_t> few, many;
  std::vector<std::int64_t> extremes{0}, least{1};
};

/// Each lane holds an index for as many rounds as its last bits say.
visits visit(const yoke::policy& where, std::size_t n) {
  visits found{std::vector<int>(n), std::vector<std::uint64_t>(7, 1), std::vector<std::uint64_t>(50'000, 1)};
  yoke::for_each_worker(where, n, YOKE_FN((auto queue, auto seen, auto few, auto many, auto most, auto least) {
                          constexpr std::size_t lanes = decltype(queue)::lanes;
                          std::size_t index[lanes] = {};
                          int rounds[lanes] = {};
                          for (bool busy = true; queue.any(busy);) {
                            busy = false;
                            for (std::size_t lane = 0; lane < lanes; ++lane) {
                              if (rounds[lane] <= 0 && queue.pop(index[lane])) {
                                const std::size_t i = index[lane];
                                rounds[lane] = 1 + static_cast<int>(i % 5);
                                seen[i] += 1;
                                few.add(i % few.size(), i * spread);
                                many.add(i % many.size(), 2);
                                most.max(0, static_cast<std::int64_t>(i));
                                least.min(0, -static_cast<std::int64_t>(i));
                              }
                              busy |= rounds[lane] > 0;
                            }
                            queue.each_lane([&](std::size_t lane) { --rounds[lane]; });
                          }
                        }),
                        yoke::update(found.by_index).per_index(1), yoke::sum_into(found.few),
                        yoke::sum_into(found.many), yoke::max_into(found.extremes), yoke::min_into(found.least));
  return found;
}

void expect_each_index_once(const yoke::policy& where) {
  for (const std::size_t n : {0, 1, 31, 33, 1000, 300'001}) {
    const visits found = visit(where, n);
    std::vector<std::uint64_t> few(7, 1), many(50'000, 1);
    for (std::size_t i = 0; i < n; ++i) {
      few[i % few.size()] += i * spread;
      many[i % many.size()] += 2;
    }
    EXPECT_TRUE(found.by_index == std::vector<int>(n, 1)) << n;
    EXPECT_EQ(found.few, few) << n;
    EXPECT_TRUE(found.many == many) << n;
    const auto last = static_cast<std::int64_t>(n) - 1;
    EXPECT_EQ(found.extremes[0], std::max<std::int64_t>(last, 0));
    EXPECT_EQ(found.least[0], -last);
  }
}

ON_EACH_DEVICE(workers);

TEST_P(workers, take_each_index_once) { expect_each_index_once(where()); }

TEST_P(workers, take_each_index_once_under_the_other_policies) {
  for (const yoke::policy& other : {yoke::seq, yoke::fastest, yoke::split}) expect_each_index_once(other);
}

}  // namespace
