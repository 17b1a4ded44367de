// Fixtures that choose the policy, and skip what this machine or this process cannot run.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>
#include <yoke/yoke.hpp>

namespace yoke_test {

inline bool variable_is(const char* name, std::string_view value) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no test sets a variable.
  return text != nullptr && value == text;
}

/// Whether to use few sizes and no huge ones, as under compute-sanitizer.
inline bool quick() { return variable_is("YOKE_TEST_QUICK", "1"); }

inline bool has_gpu() {
  static const bool found = [] {
    const std::vector<yoke::device_info> all = yoke::devices();
    return std::any_of(all.begin(), all.end(), [](const yoke::device_info& device) {
      return device.kind == yoke::device_kind::gpu && device.problem.empty();
    });
  }();
  return found;
}

/// For SetUp: skips the test where there is no GPU, or fails it if one was promised.
inline void need_gpu() {
  if (has_gpu()) return;
  ASSERT_FALSE(variable_is("YOKE_TEST_REQUIRE_GPU", "1")) << "no usable GPU";
  GTEST_SKIP() << "no usable GPU";
}

/// For SetUp: skips the test unless the process was started with this setting.
inline void need_variable(const char* name, std::string_view value) {
  if (!variable_is(name, value)) GTEST_SKIP() << "needs " << name << "=" << value;
}

/// Suites on this fixture have names that start with `gpu_`, so that the filter *gpu* finds them.
class gpu_test : public testing::Test {
 protected:
  void SetUp() override { need_gpu(); }
};

struct target {
  std::string name;
  yoke::policy policy;

  [[nodiscard]] bool is_gpu() const { return name == "gpu"; }
  friend std::ostream& operator<<(std::ostream& out, const target& self) { return out << self.name; }
};

inline std::vector<target> cpu_targets() {
  return {{"seq", yoke::seq}, {"cpu", yoke::cpu}, {"fastest", yoke::fastest}};
}

inline std::vector<target> all_targets() {
  std::vector<target> all = cpu_targets();
  all.push_back({"gpu", yoke::gpu});
  all.push_back({"split", yoke::split});
  return all;
}

class policy_test : public testing::TestWithParam<target> {
 protected:
  void SetUp() override {
    // Left to itself, `split` would run most of these small calls on one device.
    if (GetParam().name == "split") need_variable("YOKE_SPLIT_ALL", "1");
    if (!IsSkipped() && (GetParam().is_gpu() || GetParam().name == "split")) need_gpu();
  }
  static yoke::policy policy() { return GetParam().policy; }
};

}  // namespace yoke_test

/// Runs the TEST_Ps of `suite` on each of `targets`, as on/suite.test/target.
#define YOKE_TEST_ON(suite, targets) \
  INSTANTIATE_TEST_SUITE_P(on, suite, testing::ValuesIn(targets), testing::PrintToStringParamName())
