# Tests of the meter, on made-up sysfs trees and a double of NVML.
add_library(meter_nvml_double SHARED nvml_double.cpp)
set_target_properties(meter_nvml_double PROPERTIES
  OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/nvml)
target_compile_features(meter_nvml_double PRIVATE cxx_std_20)
target_include_directories(meter_nvml_double PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
yoke_warnings(meter_nvml_double)
if(YOKE_NVML_INCLUDE)
  target_sources(meter_nvml_double PRIVATE nvml_layout.cpp)
  target_include_directories(meter_nvml_double SYSTEM PRIVATE ${YOKE_NVML_INCLUDE})
endif()

add_executable(meter_test meter_test.cpp sensors_test.cpp)
add_dependencies(meter_test meter_nvml_double)
target_include_directories(meter_test PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(meter_test PRIVATE NVML_DOUBLE="$<TARGET_FILE:meter_nvml_double>")
target_link_libraries(meter_test PRIVATE yoke::yoke GTest::gtest_main)
target_compile_options(meter_test PRIVATE -O0)
yoke_warnings(meter_test)
add_test(NAME meter COMMAND meter_test --gtest_brief=1)

if(NOT YOKE_PROGRAMS)
  return()
endif()
add_test(NAME meter.command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh
  $<TARGET_FILE:yoke_cli> $<TARGET_FILE_DIR:meter_nvml_double>)
if(TARGET yoke_nvml AND TARGET yoke_worker)
  add_test(NAME meter.remote COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/remote_test.sh
    $<TARGET_FILE:yoke_cli> ${PROJECT_BINARY_DIR}/tests/remote)
endif()
if(TARGET suite)
  add_test(NAME suite COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/suite_test.sh
    $<TARGET_FILE:yoke_cli> $<TARGET_FILE_DIR:suite-serial> ${PROJECT_SOURCE_DIR}/bench/suite/suite.toml)
endif()
