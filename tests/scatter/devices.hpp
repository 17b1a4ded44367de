// Tests that run once on the CPU and once on a GPU.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <yoke/runtime.hpp>

class on_each_device : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cpu") return;
    static const std::string problem = yoke::devices().at(1).problem;
    if (problem.empty()) return;
    ASSERT_EQ(std::getenv("YOKE_TEST_REQUIRE_GPU"), nullptr) << problem;
    GTEST_SKIP() << problem;
  }

  static yoke::policy where() {
    return {GetParam() == "cpu" ? yoke::policy::kind::cpu : yoke::policy::kind::gpu};
  }
};

#define ON_EACH_DEVICE(suite)                                        \
  using suite = on_each_device;                                      \
  INSTANTIATE_TEST_SUITE_P(on, suite, testing::Values("cpu", "gpu"), \
                           [](const auto& run) { return run.param; })
