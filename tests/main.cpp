// GoogleTest's main, with exit codes that tell ctest when nothing ran.
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

int main(int argc, char** argv) {
  constexpr int all_skipped = 77;
  setenv("YOKE_PROFILE", "none", 0);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  if (status != 0 || GTEST_FLAG_GET(list_tests)) return status;
  const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  if (tests.test_to_run_count() == 0) {
    std::cerr << "The filter selects no test.\n";
    return 1;
  }
  return tests.skipped_test_count() == tests.test_to_run_count() ? all_skipped : 0;
}
