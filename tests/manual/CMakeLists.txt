# The manual's C++ compiles, and prints what the manual says; the programs' help is whole.
if(NOT YOKE_PROGRAMS)
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(here ${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT snippets.cpp
  COMMAND Python3::Interpreter ${here}/snippets.py snippets.cpp ${pages} DEPENDS snippets.py ${pages} VERBATIM)
yoke_program(yoke_manual_tests ${CMAKE_CURRENT_BINARY_DIR}/snippets.cpp)
target_include_directories(yoke_manual_tests PRIVATE ${here})
target_link_libraries(yoke_manual_tests PRIVATE yoke::mpi GTest::gtest_main)
# Optimising would only slow the build.
set(CMAKE_CXX_FLAGS_RELEASE "")
set(CMAKE_CUDA_FLAGS_RELEASE "")
add_test(NAME manual.snippets COMMAND yoke_manual_tests)
set_tests_properties(manual.snippets PROPERTIES FAIL_REGULAR_EXPRESSION "Running 0 tests")

add_test(NAME manual.help
  COMMAND ${here}/help_test.sh $<TARGET_FILE:yoke_cli> $<TARGET_FILE:yoke_scatter> $<TARGET_FILE:yoke_heat>)
