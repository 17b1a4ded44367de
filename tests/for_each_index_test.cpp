// for_each_index, with every accessor and footprint.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

using by_index = policy_test;
YOKE_TEST_ON(by_index, all_targets());

void check_stencil(const target& on) {
  const auto smooth = YOKE_FN((std::size_t i, auto u, auto next, auto total) {
    next[i] = i < 2 || i + 2 >= u.size() ? u[i] : u[i - 2] - (3 * u[i]) + u[i + 2];
    total.add(0, next[i]);
  });
  sweep(on, with_large(edge_sizes()), [&](auto at, std::size_t n) {
    const auto values = random_between(n, -1000, 1000);
    auto expected = values;
    for (std::size_t i = 2; i + 2 < n; ++i) expected[i] = values[i - 2] - (3 * values[i]) + values[i + 2];
    auto u = at.hold(values);
    auto next = at.hold(blank(n));
    auto total = at.hold(std::vector<std::int64_t>{100});
    yoke::for_each_index(on.policy, n, smooth, yoke::read(u.range()).per_index(1, n % 5 == 0 ? SIZE_MAX : 2),
                         yoke::overwrite(next.range()).per_index(1), yoke::sum_into(total.range()));
    EXPECT_TRUE(same(next.values(), expected));
    EXPECT_TRUE(same(total.values(), {100 + serial::sum(expected)}));
  });
}

TEST_P(by_index, a_stencil_sees_its_halo_and_the_whole_size) { check_stencil(GetParam()); }

void check_wide_footprints(const target& on) {
  const auto fold = YOKE_FN((std::size_t i, yoke::reader<int> in, yoke::writer<int> out) {
    const std::size_t first = 3 * i;
    out[(2 * i) + 1] = in[first] - in[first + 2];
  });
  sweep(on, with_large(few_sizes()), [&](auto at, std::size_t n) {
    const auto values = random_between(3 * n, -1000, 1000);
    auto expected = random_numbers<int>((2 * n) + 5);
    auto in = at.hold(values);
    auto out = at.hold(expected);
    yoke::for_each_index(on.policy, n, fold, yoke::read(in.range()).per_index(3),
                         yoke::write(out.range()).per_index(2));
    for (std::size_t i = 0; i < n; ++i) expected[(2 * i) + 1] = values[3 * i] - values[(3 * i) + 2];
    EXPECT_TRUE(same(out.values(), expected));
  });
}

TEST_P(by_index, write_keeps_what_is_not_written) { check_wide_footprints(GetParam()); }

struct mixed {
  double weight;
  std::int16_t low, high;
  std::int32_t count;
  bool operator==(const mixed&) const = default;
};
struct triple {
  int x, y, z;
  bool operator==(const triple&) const = default;
};

void check_unpacked(const target& on) {
  const auto weigh = YOKE_FN((std::size_t i, auto own, auto all, auto out) {
    if (own[i].x % 3 == 0) return;
    for (std::size_t j = 0; j < 3; ++j) out[i].count += own[i].y * all[j % all.size()].z;
    out[i].weight = static_cast<double>(own.size() - i);
  });
  sweep(on, edge_sizes(), [&](auto at, std::size_t n) {
    const auto numbers = random_between(3 * n, -1000, 1000);
    std::vector<triple> values(n);
    for (std::size_t i = 0; i < n; ++i) values[i] = {numbers[3 * i], numbers[3 * i + 1], numbers[3 * i + 2]};
    std::vector<mixed> expected(n, {0.5, -1, 2, 7});
    auto in = at.hold(values);
    auto out = at.hold(expected);
    yoke::for_each_index(on.policy, n, weigh, yoke::read(in.range()).unpacked(), yoke::read(in.range()),
                         yoke::update(out.range()).unpacked());
    for (std::size_t i = 0; i < n; ++i) weigh(i, std::span(values), std::span(values), std::span(expected));
    EXPECT_TRUE(out.values() == expected) << n;
  });
}

TEST_P(by_index, unpacked_structs_keep_what_is_not_written) { check_unpacked(GetParam()); }

void check_no_footprints(const target& on) {
  const auto add_mirrored = YOKE_FN((std::size_t i, auto places, auto in, auto out) {
    const auto place = static_cast<std::size_t>(places[i]);
    out[place] += in[in.size() - 1 - i];
  });
  sweep(on, with_large(few_sizes()), [&](auto at, std::size_t n) {
    const auto order = random_permutation(n);
    const auto values = random_between(n, -1000, 1000, 1);
    auto expected = random_between(n, -1000, 1000, 2);
    auto places = at.hold(order);
    auto in = at.hold(values);
    auto out = at.hold(expected);
    yoke::for_each_index(on.policy, n, add_mirrored, yoke::read(places.range()).per_index(1),
                         yoke::read(in.range()), yoke::update(out.range()));
    for (std::size_t i = 0; i < n; ++i) expected[static_cast<std::size_t>(order[i])] += values[n - 1 - i];
    EXPECT_TRUE(same(out.values(), expected));
  });
}

TEST_P(by_index, any_element_is_in_reach_without_a_footprint) { check_no_footprints(GetParam()); }

// Small whole numbers add exactly in any order, in every type.
template <typename T>
void check_combiners(const target& on) {
  const auto combine = YOKE_FN((std::size_t i, auto slots, auto in, auto sums, auto lows, auto highs) {
    const auto j = static_cast<std::size_t>(slots[i]) % sums.size();
    sums.add(j, in[i]);
    lows.min(j, in[i]);
    highs.max(j, in[i]);
  });
  for (const std::size_t width : size_list{1, 37, 200'003}) {
    sweep(on, width == 37 ? with_large(few_sizes()) : size_list{0, 5, 70'001}, [&](auto at, std::size_t n) {
      const auto picks = random_indices(n, width);
      const auto values = random_between<T>(n, -100, 100);
      auto sum = random_between<T>(width, -50, 50, 1);
      auto low = sum;
      auto high = sum;
      auto slots = at.hold(picks);
      auto in = at.hold(values);
      auto sums = at.hold(sum);
      auto lows = at.hold(low);
      auto highs = at.hold(high);
      yoke::for_each_index(on.policy, n, combine, yoke::read(slots.range()).per_index(1),
                           yoke::read(in.range()).per_index(1), yoke::sum_into(sums.range()),
                           yoke::min_into(lows.range()), yoke::max_into(highs.range()));
      for (std::size_t i = 0; i < n; ++i) {
        const auto j = static_cast<std::size_t>(picks[i]);
        sum[j] += values[i];
        low[j] = std::min(low[j], values[i]);
        high[j] = std::max(high[j], values[i]);
      }
      EXPECT_TRUE(same(sums.values(), sum));
      EXPECT_TRUE(same(lows.values(), low));
      EXPECT_TRUE(same(highs.values(), high));
    });
  }
}

TEST_P(by_index, sums_minima_and_maxima_combine_into_the_contents) {
  check_combiners<int>(GetParam());
  check_combiners<std::int64_t>(GetParam());
  check_combiners<float>(GetParam());
  check_combiners<double>(GetParam());
}

template <typename T>
void check_atomics(const target& on) {
  // The cells are a ticket counter, a minimum, a maximum, a prize that one index wins, its winners, and a
  // copy of the prize.
  const auto race = YOKE_FN((std::size_t i, auto in, auto cells, auto tickets) {
    tickets[i] = cells.fetch_add(0, T{1});
    cells.fetch_min(1, in[i]);
    cells.fetch_max(2, in[i]);
    T seen = 0;
    if (cells.compare_exchange(3, seen, T{9}) || seen != T{9}) cells.fetch_add(4, T{1});
    cells.store(5, cells.load(3));
  });
  sweep(on, {1, 33, 4097, 70'001}, [&](auto at, std::size_t n) {
    const auto values = random_between<T>(n, -1'000'000, 1'000'000);
    const auto sorted = serial::sorted(values);
    auto in = at.hold(values);
    auto cells = at.hold(std::vector<T>{0, 2'000'000, -2'000'000, 0, 0, 0});
    auto tickets = at.hold(blank<T>(n));
    yoke::for_each_index(on.policy, n, race, yoke::read(in.range()).per_index(1), yoke::atomic(cells.range()),
                         yoke::overwrite(tickets.range()).per_index(1));
    EXPECT_TRUE(same(cells.values(), {static_cast<T>(n), sorted.front(), sorted.back(), T{9}, T{1}, T{9}}));
    EXPECT_TRUE(same(serial::sorted(tickets.values()), counting<T>(n)));
  });
}

TEST_P(by_index, atomics_lose_no_update) {
  check_atomics<int>(GetParam());
  check_atomics<std::int64_t>(GetParam());
  check_atomics<float>(GetParam());
  check_atomics<double>(GetParam());
}

}  // namespace
}  // namespace yoke_test
