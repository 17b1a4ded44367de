# Tests of src/system, the yoke command, and the ways to install and use the library.
find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

add_executable(system_test
  cgroup_test.cpp environment_test.cpp host_test.cpp parser_fuzz_test.cpp settings_test.cpp)
target_include_directories(system_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(system_test PRIVATE yoke::yoke GTest::gmock GTest::gtest_main)
# Optimising these would only slow the build.
target_compile_options(system_test PRIVATE -O0)
yoke_warnings(system_test)
gtest_discover_tests(system_test TEST_PREFIX system. DISCOVERY_MODE PRE_TEST)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(tools -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
add_test(NAME system.fetch_content COMMAND ${here}/fetch_test.sh ${PROJECT_SOURCE_DIR} ${tools})
add_test(NAME system.scripts_run COMMAND ${here}/run_test.sh ${PROJECT_SOURCE_DIR})
# Each builds the library, so they start first.
set_tests_properties(system.fetch_content system.scripts_run PROPERTIES
  COST 100 ENVIRONMENT CMAKE_CXX_COMPILER_LAUNCHER=${here}/unoptimised.sh)

if(NOT YOKE_PROGRAMS)
  return()
endif()
target_sources(system_test PRIVATE devices_test.cpp)
target_link_libraries(system_test PRIVATE yoke_devices nlohmann_json::nlohmann_json)
add_test(NAME system.command COMMAND ${here}/command_test.sh $<TARGET_FILE:yoke_cli> ${PROJECT_VERSION})

if(YOKE_CUDA)
  list(APPEND tools -DWITH_CUDA=ON -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER})
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND tools -DCMAKE_CUDA_HOST_COMPILER=${CMAKE_CUDA_HOST_COMPILER})
  endif()
endif()
if(YOKE_INSTALL)
  add_test(NAME system.install COMMAND ${here}/install_test.sh ${PROJECT_BINARY_DIR} ${tools})
endif()
