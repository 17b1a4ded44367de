// Predicates for EXPECT_TRUE that say what went wrong.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <string_view>
#include <vector>
#include <yoke/error.hpp>

namespace yoke_test {

/// Whether the elements have the same bits, which tells NaNs and the two zeros apart. `T` has no padding.
template <typename T>
testing::AssertionResult same(const std::vector<T>& actual, const std::vector<T>& expected) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const void* got = &actual[i];
    const void* wanted = &expected[i];
    if (std::memcmp(got, wanted, sizeof(T)) != 0) {
      return testing::AssertionFailure()
             << "element " << i << " of " << actual.size() << " is " << testing::PrintToString(actual[i])
             << ", not " << testing::PrintToString(expected[i]);
    }
  }
  return testing::AssertionSuccess();
}

/// Whether `call` throws a yoke::error whose message holds all of `words`.
inline testing::AssertionResult throws(std::initializer_list<std::string_view> words,
                                       const std::function<void()>& call) {
  try {
    call();
  } catch (const yoke::error& failure) {
    const std::string_view message = failure.what();
    for (const std::string_view word : words) {
      if (message.find(word) == std::string_view::npos) {
        return testing::AssertionFailure() << "'" << word << "' is missing from: " << message;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace yoke_test
