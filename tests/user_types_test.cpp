// Users' own types: with members that exist only on the host, with operators for both sides, and under
// YOKE_FN.
#include <string>
#include <utility>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {

struct label {
  int number;
  YOKE_HOST_DEVICE bool operator==(label other) const { return number / 10 == other.number / 10; }
};

}  // namespace yoke_test

template <>
inline constexpr bool yoke::portable_operators<yoke_test::label> = true;

namespace yoke_test {
namespace {

/// Every member is the user's, and host-only.
struct word {
  std::string text;

  word() = default;
  word(const char* letters) : text(letters) {}
  word(const word& other) {
    text = other.text;
  }  // NOLINT(modernize-use-equals-default): it must be the user's
  word& operator=(const word&) = default;
  ~word() { text.clear(); }

  bool operator<(const word& other) const { return text < other.text; }
  bool operator==(const word& other) const { return text == other.text; }
  word operator+(const word& other) const { return (text + other.text).c_str(); }
};

/// Could go to a GPU, but its operator cannot.
struct host_sum {
  int value;
  host_sum operator+(host_sum other) const { return {value + other.value}; }
};

struct point {
  int x;
  int y;
  YOKE_HOST_DEVICE point operator+(point other) const { return {x + other.x, y + other.y}; }
};

std::vector<point> diagonal(std::size_t n) {
  std::vector<point> points(n);
  for (std::size_t i = 0; i < n; ++i) points[i] = {static_cast<int>(i), 1};
  return points;
}

using host_types = policy_test;
YOKE_TEST_ON(host_types, cpu_targets());

TEST_P(host_types, compile_everywhere_and_stay_on_the_host) {
  std::vector<word> words{"b", "a", "c", "a"};
  EXPECT_EQ(yoke::reduce(policy(), words).text, "baca");
  EXPECT_EQ(yoke::min_element(policy(), words), 1U);
  std::vector<word> last(2);
  yoke::top_k(policy(), words, last);
  EXPECT_EQ(last, (std::vector<word>{"c", "b"}));
  EXPECT_EQ(yoke::reduce(policy(), std::vector<host_sum>{{2}, {5}}).value, 7);
}

TEST_P(host_types, are_reversed_and_compared_as_sets) {
  std::vector<word> words{"d", "c", "a", "a"};
  yoke::reverse(policy(), words);
  const std::vector<word> others{"a", "b", "c"};
  words.resize(yoke::set_difference(policy(), words, others, words));
  EXPECT_EQ(words, (std::vector<word>{"a", "d"}));
}

using portable_types = policy_test;
YOKE_TEST_ON(portable_types, all_targets());

std::size_t keep_odd(yoke::policy policy, std::vector<point>& points) {
  return yoke::copy_if(policy, points, points, YOKE_FN((point p) { return p.x % 2 == 1; }));
}

TEST_P(portable_types, are_selected_and_summed) {
  std::vector<point> points = diagonal(20'001);
  points.resize(keep_odd(policy(), points));
  const point total = yoke::reduce(policy(), points, point{}, yoke::portable(std::plus<>{}));
  EXPECT_EQ(total.x, 10'000 * 10'000);
  EXPECT_EQ(total.y, 10'000);
}

TEST_P(portable_types, are_keys_if_their_operators_are_declared_portable) {
  std::vector<label> labels{{10}, {11}, {25}, {20}, {12}};
  ASSERT_EQ(yoke::unique(policy(), labels), 3U);
  EXPECT_EQ(labels[1].number, 25);
  EXPECT_EQ(labels[2].number, 12);
}

using gpu_user_types = gpu_test;

TEST_F(gpu_user_types, operators_reach_the_device_only_on_request) {
  const std::vector<point> points = diagonal(100);
  const yoke::policy chosen_later = yoke::gpu;
  EXPECT_TRUE(throws({"portable"}, [&] { static_cast<void>(yoke::reduce(chosen_later, points)); }));
  EXPECT_EQ(yoke::reduce(yoke::gpu, points).x, 4950);
}

}  // namespace
}  // namespace yoke_test
