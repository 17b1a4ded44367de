# Tests of support/.
if(NOT YOKE_PROGRAMS)
  return()
endif()
add_executable(program_support_test input_test.cpp output_test.cpp)
target_link_libraries(program_support_test PRIVATE yoke_support GTest::gtest_main)
target_compile_options(program_support_test PRIVATE -O0)
yoke_warnings(program_support_test)
add_test(NAME program_support COMMAND program_support_test --gtest_brief=1)
