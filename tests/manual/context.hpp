// What the manual's fragments of C++ take for granted.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdio>
#include <string>
#include <vector>
#include <yoke/yoke.hpp>

namespace context {

struct option {
  float strike;
};

inline std::size_t n;
inline yoke::coordinate rows, columns;
inline yoke::vector<double> u, next, total;
inline yoke::vector<int> longest;
inline std::vector<option> options;
inline std::vector<float> prices;

inline void solve() {}
YOKE_HOST_DEVICE inline float price(option bought) { return bought.strike; }
YOKE_HOST_DEVICE inline int collatz_steps(std::size_t start) { return static_cast<int>(start); }

template <class Program>
std::string printed_by(Program program) {
  testing::internal::CaptureStdout();
  program();
  return testing::internal::GetCapturedStdout();
}

}  // namespace context
