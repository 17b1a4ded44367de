# Tests of the planner, the profile, the reports and `yoke tune`.
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/no_profile.cmake)

add_executable(yoke_plan_program program.cpp)
target_link_libraries(yoke_plan_program PRIVATE yoke::yoke)
# Optimising these would only slow the build.
target_compile_options(yoke_plan_program PRIVATE -O0)
yoke_warnings(yoke_plan_program)
set(profiler "")
if(YOKE_CUDA)
  add_library(yoke_plan_profiler MODULE profiler.cpp)
  target_include_directories(yoke_plan_profiler SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set(profiler $<TARGET_FILE:yoke_plan_profiler>)
endif()
add_test(NAME plan.process
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/process_test.sh $<TARGET_FILE:yoke_plan_program> ${profiler})

add_executable(yoke_startup_test startup_test.cpp)
target_include_directories(yoke_startup_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(yoke_startup_test PRIVATE yoke::yoke yoke_test_main)
target_compile_options(yoke_startup_test PRIVATE -O0)
yoke_warnings(yoke_startup_test)
yoke_run(plan.startup yoke_startup_test "*")

if(NOT YOKE_PROGRAMS)
  return()
endif()
add_executable(yoke_plan_tests planner_test.cpp profile_test.cpp)
target_link_libraries(yoke_plan_tests PRIVATE yoke_tune yoke_test_main)
target_compile_options(yoke_plan_tests PRIVATE -O0)
yoke_warnings(yoke_plan_tests)
yoke_run(plan.units yoke_plan_tests "*")
add_test(NAME plan.tune COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tune_test.sh $<TARGET_FILE:yoke_cli>)
