#include "memory/intervals.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

namespace yoke::detail {
namespace {

TEST(intervals, behave_as_a_set_of_bytes) {
  constexpr std::size_t size = 60;
  std::mt19937 bits(1);
  const auto some_range = [&] {
    const std::size_t begin = bits() % size;
    return interval{begin, std::min<std::size_t>(size, begin + bits() % 12)};
  };
  intervals set;
  std::array<bool, size> model{};
  for (int step = 0; step < 20'000; ++step) {
    const interval changed = some_range();
    const bool adds = bits() % 2 == 0;
    adds ? set.add(changed) : set.remove(changed);
    std::fill_n(model.begin() + changed.begin, changed.size(), adds);

    const interval asked = some_range();
    std::size_t found = 0;
    set.for_each_within(asked, [&](const interval& part) { found += part.size(); });
    const auto expected =
        static_cast<std::size_t>(std::count(model.begin() + asked.begin, model.begin() + asked.end, true));
    ASSERT_EQ(found, expected) << step;
    ASSERT_EQ(set.contains(asked), expected == asked.size()) << step;
  }
}

}  // namespace
}  // namespace yoke::detail
