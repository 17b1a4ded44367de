# Tests of yoke effort. YOKE_FUZZ_ROUNDS=N makes the fuzz test longer.
if(NOT YOKE_PROGRAMS)
  return()
endif()
add_executable(effort_test effort_test.cpp)
target_link_libraries(effort_test PRIVATE yoke_effort GTest::gtest_main)
target_compile_options(effort_test PRIVATE -O0)
yoke_warnings(effort_test)
add_test(NAME effort COMMAND effort_test --gtest_brief=1)
