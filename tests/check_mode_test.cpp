// YOKE_CHECK=1 finds wrong calls and passes right ones.
#include <cstddef>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

class checked : public policy_test {
 protected:
  void SetUp() override {
    need_variable("YOKE_CHECK", "1");
    if (!IsSkipped()) policy_test::SetUp();
  }
};
YOKE_TEST_ON(checked, all_targets());

class gpu_checked : public gpu_test {
 protected:
  void SetUp() override {
    need_variable("YOKE_CHECK", "1");
    if (!IsSkipped()) gpu_test::SetUp();
  }
};

constexpr std::size_t length = 5000;

/// Index i copies element i + `shift` if that is below `end`, and otherwise writes nothing.
struct shifted_copy {
  std::size_t shift;
  std::size_t end;

  template <typename In, typename Out>
  YOKE_HOST_DEVICE void operator()(std::size_t i, In in, Out out) const {
    if (i + shift < end) out[i] = in[i + shift];
  }
};

TEST_P(checked, right_calls_pass_and_act_once) {
  const auto values = random_between(length, -1000, 1000);
  yoke::vector<int> data(values);
  yoke::inclusive_scan(policy(), data, data);
  auto expected = serial::inclusive_scan(values);
  EXPECT_EQ(yoke::reduce(policy(), data), serial::sum(expected));
  yoke::sort(policy(), data);
  expected = serial::sorted(expected);
  auto out = blank(length);
  yoke::for_each_index(policy(), length, yoke::portable(shifted_copy{1, length}),
                       yoke::read(data).per_index(1, 1), yoke::write(out).per_index(1));
  expected.erase(expected.begin());
  EXPECT_TRUE(same(out, then_blank(expected, length)));
  EXPECT_EQ(yoke::copy_if(policy(), values, out, yoke::portable(below{0})),
            serial::filter(values, below{0}).size());
}

TEST_P(checked, answers_that_may_differ_between_devices_pass) {
  const auto values = serial::map(random_between<float>(length, 1, 1000), [](float x) { return x / 7; });
  auto totals = blank<float>(length);
  yoke::inclusive_scan(policy(), values, totals);
  const float expected = serial::ordered_sum(values);
  EXPECT_NEAR(totals.back(), expected, expected * 1e-4F);
  auto out = blank(1);
  yoke::scatter(policy(), counting(length), std::vector<int>(length), out);
  EXPECT_LT(static_cast<std::size_t>(out[0]), length);
}

TEST_P(checked, an_accessor_checks_its_bounds) {
  const yoke::vector<int> in(length);
  yoke::vector<int> out(length);
  EXPECT_TRUE(throws({"for_each_index", "index", "5000"}, [&] {
    yoke::for_each_index(policy(), length, yoke::portable(shifted_copy{1, length + 1}), yoke::read(in),
                         yoke::write(out));
  }));
}

TEST_P(checked, an_accessor_checks_its_footprint) {
  const auto in = counting(length);
  auto out = blank(length);
  EXPECT_TRUE(throws({"for_each_index", "index"}, [&] {
    yoke::for_each_index(policy(), length, yoke::portable(shifted_copy{2, length}),
                         yoke::read(in).per_index(1, 1), yoke::write(out).per_index(1));
  }));
}

TEST_F(gpu_checked, an_overwritten_array_must_be_written_in_full) {
  const auto in = counting(length);
  auto out = blank(length);
  EXPECT_TRUE(throws({"for_each_index", "4321"}, [&] {
    yoke::for_each_index(length, yoke::portable(shifted_copy{0, 4321}), yoke::read(in), yoke::overwrite(out));
  }));
}

YOKE_HOST_DEVICE int wrong_on_device(int x) {
#ifdef __CUDA_ARCH__
  if (x >= 1234) return -x;
#endif
  return x;
}

void check_difference_is_found() {
  const auto differs = YOKE_FN((int x) { return wrong_on_device(x); });
  const yoke::vector<int> in(counting(length));
  yoke::vector<int> out(length);
  EXPECT_TRUE(
      throws({"transform", "check_mode_test.cpp", "1234"}, [&] { yoke::transform(in, out, differs); }));
  EXPECT_TRUE(
      throws({"reduce"}, [&] { static_cast<void>(yoke::reduce(in | yoke::views::transform(differs))); }));
}

TEST_F(gpu_checked, a_difference_names_the_call_site_and_the_first_index) { check_difference_is_found(); }

}  // namespace
}  // namespace yoke_test
