// Bad arguments throw, name the call and the cause, and leave the data alone.
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

class bad_arguments : public policy_test {
 protected:
  static constexpr std::size_t n = 5000;
  const std::vector<int> original = random_between(n, 0, 100);
  std::vector<int> data = original;
  std::vector<int> out = blank(n);
  std::vector<int> short_out = blank(n - 1);
  std::vector<std::int64_t> totals = blank<std::int64_t>(n);

  void expect_refused(const char* name, const char* cause, const std::function<void()>& call) {
    SCOPED_TRACE(name);
    EXPECT_TRUE(throws({name, cause}, call));
    EXPECT_TRUE(same(data, original));
    EXPECT_TRUE(same(out, blank(n)));
    EXPECT_TRUE(same(short_out, blank(n - 1)));
    EXPECT_TRUE(same(totals, blank<std::int64_t>(n)));
  }
};
YOKE_TEST_ON(bad_arguments, all_targets());

TEST_P(bad_arguments, an_output_shorter_than_the_result) {
  const std::vector<int> offsets{0, 1, 2};
  const auto mix = yoke::portable(scramble{});
  expect_refused("copy", "shorter", [&] { yoke::copy(policy(), data, short_out); });
  expect_refused("transform", "shorter", [&] { yoke::transform(policy(), data, short_out, mix); });
  expect_refused("gather", "shorter", [&] { yoke::gather(policy(), data, original, short_out); });
  expect_refused("inclusive_scan", "shorter", [&] { yoke::inclusive_scan(policy(), data, short_out); });
  expect_refused("exclusive_scan", "shorter", [&] { yoke::exclusive_scan(policy(), data, short_out, 0); });
  expect_refused("inclusive_scan_by_key", "shorter",
                 [&] { yoke::inclusive_scan_by_key(policy(), data, data, std::span(totals).first(n - 1)); });
  expect_refused("merge", "shorter", [&] { yoke::merge(policy(), offsets, counting(n - 2), out); });
  expect_refused("lower_bound", "shorter", [&] { yoke::lower_bound(policy(), offsets, data, short_out); });
  expect_refused("reduce_into", "shorter",
                 [&] { yoke::reduce_into(policy(), data, std::span(totals).first(0)); });
  expect_refused("segmented_reduce", "shorter",
                 [&] { yoke::segmented_reduce(policy(), data, offsets, std::span(totals).first(1)); });
}

TEST_P(bad_arguments, a_selection_never_writes_past_a_short_output) {
  sweep(GetParam(), with_large({2, 300, 9001, 70'001}), [](auto at, std::size_t size) {
    auto in = at.hold(counting(size));
    auto few = at.hold(blank(size - 1));
    auto sums = at.hold(blank<std::int64_t>(size));
    EXPECT_TRUE(throws({"copy_if", "shorter"}, [&] {
      static_cast<void>(yoke::copy_if(policy(), in.range(), few.range(), yoke::portable(below{1 << 30})));
    }));
    EXPECT_TRUE(throws({"reduce_by_key", "shorter"}, [&] {
      static_cast<void>(yoke::reduce_by_key(policy(), in.range(), in.range(), few.range(), sums.range()));
    }));
    // Reading the values checks the margins.
    EXPECT_EQ(few.values().size(), size - 1);
  });
}

TEST_P(bad_arguments, ranges_of_different_sizes) {
  expect_refused("transform", "size",
                 [&] { yoke::transform(policy(), data, short_out, out, std::plus<>{}); });
  expect_refused("scatter", "size", [&] { yoke::scatter(policy(), short_out, data, out); });
  expect_refused("sort_by_key", "size", [&] { yoke::sort_by_key(policy(), data, short_out); });
  expect_refused("exclusive_scan_by_key", "size",
                 [&] { yoke::exclusive_scan_by_key(policy(), data, short_out, totals, 0); });
  expect_refused("reduce_by_key", "size",
                 [&] { static_cast<void>(yoke::reduce_by_key(policy(), data, short_out, out, totals)); });
  expect_refused("zip", "size", [&] { static_cast<void>(yoke::views::zip(data, short_out)); });
}

TEST_P(bad_arguments, ranges_that_overlap_in_part) {
  const auto head = std::span(data).first(n - 1);
  const auto tail = std::span(data).last(n - 1);
  const auto mix = yoke::portable(scramble{});
  expect_refused("copy", "overlap", [&] { yoke::copy(policy(), head, tail); });
  expect_refused("copy", "overlap", [&] { yoke::copy(policy(), tail, head); });
  expect_refused("copy", "overlap", [&] { yoke::copy(policy(), head | yoke::views::transform(mix), tail); });
  expect_refused("transform", "overlap", [&] { yoke::transform(policy(), head, tail, mix); });
  expect_refused("inclusive_scan", "overlap", [&] { yoke::inclusive_scan(policy(), head, tail); });
  expect_refused("sort_by_key", "overlap", [&] { yoke::sort_by_key(policy(), head, tail); });
  expect_refused("histogram", "overlap", [&] { yoke::histogram(policy(), data, tail.last(4), 0, 100); });
  expect_refused("copy_if", "overlap",
                 [&] { static_cast<void>(yoke::copy_if(policy(), head, tail, yoke::portable(below{50}))); });
}

TEST_P(bad_arguments, calls_that_cannot_work_in_place) {
  const std::vector<int> nothing;
  expect_refused("gather", "overlap", [&] { yoke::gather(policy(), original, data, data); });
  expect_refused("scatter", "overlap", [&] { yoke::scatter(policy(), data, original, data); });
  expect_refused("merge", "overlap", [&] { yoke::merge(policy(), data, nothing, data); });
  expect_refused("copy", "overlap", [&] { yoke::copy(policy(), yoke::views::gather(original, data), data); });
}

TEST_P(bad_arguments, subspans_may_touch_but_not_overlap) {
  yoke::vector<int> resident{1, 2, 3, 4};
  EXPECT_TRUE(throws({"copy", "overlap"},
                     [&] { yoke::copy(policy(), resident.subspan(0, 3), resident.subspan(1)); }));
  yoke::copy(policy(), resident.subspan(0, 2), resident.subspan(2));
  EXPECT_TRUE(same(to_host(resident), {1, 2, 1, 2}));
}

TEST_P(bad_arguments, an_index_outside_the_range) {
  for (const int outside : {-1, static_cast<int>(n), std::numeric_limits<int>::max()}) {
    auto indices = counting(n);
    indices[4321] = outside;
    EXPECT_TRUE(throws({"gather", "index"}, [&] { yoke::gather(policy(), indices, data, out); }));
    EXPECT_TRUE(throws({"scatter", "index"}, [&] { yoke::scatter(policy(), data, indices, out); }));
  }
  yoke::gather(policy(), counting(n), data, out);
  EXPECT_TRUE(same(out, original));
}

TEST_P(bad_arguments, offsets_that_fall_or_leave_the_range) {
  for (const auto& offsets : std::vector<std::vector<int>>{{0, 9, 4, 20}, {-1, 5}, {0, 5001}}) {
    EXPECT_TRUE(throws({"segmented_reduce", "offsets"},
                       [&] { yoke::segmented_reduce(policy(), data, offsets, totals); }));
  }
}

TEST_P(bad_arguments, histogram_bounds_that_hold_nothing) {
  const std::vector<float> floats{1, 2};
  const float nan = std::numeric_limits<float>::quiet_NaN();
  expect_refused("histogram", "low", [&] { yoke::histogram(policy(), data, out, 5, 5); });
  expect_refused("histogram", "low", [&] { yoke::histogram(policy(), data, out, 9, 5); });
  expect_refused("histogram", "low", [&] { yoke::histogram(policy(), floats, out, nan, 5.0F); });
}

TEST_P(bad_arguments, the_message_gives_the_call_site) {
  const std::string site = "arguments_test.cpp:" + std::to_string(__LINE__ + 1);
  EXPECT_TRUE(throws({site}, [&] { yoke::copy(policy(), data, short_out); }));
}

}  // namespace
}  // namespace yoke_test
