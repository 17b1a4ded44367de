# What scripts/test-arm runs, in the build for this machine and in the one for Arm.
add_executable(arm_results EXCLUDE_FROM_ALL results.cpp)
target_link_libraries(arm_results PRIVATE yoke::yoke)
yoke_warnings(arm_results)

# Cross-building the whole library takes over a minute, so the quick form takes only its vector kernels.
add_executable(arm_sum_kernel EXCLUDE_FROM_ALL sum_kernel.cpp)
target_include_directories(arm_sum_kernel PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
yoke_warnings(arm_sum_kernel)
if(CMAKE_CROSSCOMPILING)
  set(src ${PROJECT_SOURCE_DIR}/src)
  target_sources(arm_sum_kernel PRIVATE
    ${src}/cpu/vector_kernels.cpp ${src}/system/environment.cpp ${src}/system/settings.cpp ${src}/system/text.cpp)
  set_source_files_properties(${src}/cpu/vector_kernels.cpp PROPERTIES COMPILE_OPTIONS -O3)
  target_compile_options(arm_sum_kernel PRIVATE $<TARGET_PROPERTY:yoke,COMPILE_OPTIONS>)
  target_compile_features(arm_sum_kernel PRIVATE cxx_std_20)
  target_link_libraries(arm_sum_kernel PRIVATE yoke_highway)
else()
  target_link_libraries(arm_sum_kernel PRIVATE yoke::yoke)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  add_executable(arm_emulate EXCLUDE_FROM_ALL emulate.cpp)
  target_link_options(arm_emulate PRIVATE -static)
  yoke_warnings(arm_emulate)
  if(TARGET yoke_worker)
    add_test(NAME remote.symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/symbols_test.sh
      $<TARGET_FILE:CUDA::cuda_driver> $<TARGET_FILE:yoke_driver>
      $<TARGET_FILE:CUDA::cudart> $<TARGET_FILE:yoke_runtime>)
  endif()
  return()
endif()

# The programs of tests/remote that the double can serve, linked against Yoke's own libraries.
yoke_find_nvcc(nvcc)
if(NOT nvcc OR NOT TARGET yoke_client)
  return()
endif()
set(cases ${PROJECT_SOURCE_DIR}/tests/remote)
set(object ${CMAKE_CURRENT_BINARY_DIR}/runtime.o)
add_custom_command(OUTPUT ${object}
  COMMAND ${nvcc} -ccbin=${CMAKE_CXX_COMPILER} -target-dir=${CMAKE_HOST_SYSTEM_PROCESSOR}-linux -std=c++20
    "-DTOOLKIT_RUNTIME=\"$<TARGET_FILE:arm_other_runtime>\"" -MD -MF ${object}.d -c ${cases}/runtime.cu -o ${object}
  DEPENDS ${cases}/runtime.cu DEPFILE ${object}.d VERBATIM)
add_executable(runtime_cases EXCLUDE_FROM_ALL ${object})
set_target_properties(runtime_cases PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(runtime_cases PRIVATE yoke_runtime)

add_executable(driver_cases EXCLUDE_FROM_ALL ${cases}/driver.cpp)
target_compile_features(driver_cases PRIVATE cxx_std_20)
target_compile_options(driver_cases PRIVATE -O0)
target_include_directories(driver_cases SYSTEM PRIVATE ${YOKE_CUDA_INCLUDE})
target_link_libraries(driver_cases PRIVATE yoke_driver)

add_custom_target(remote_cases DEPENDS runtime_cases driver_cases yoke_client_libraries)
foreach(name other_runtime large_pages)
  add_library(arm_${name} MODULE EXCLUDE_FROM_ALL ${name}.cpp)
  yoke_warnings(arm_${name})
  add_dependencies(remote_cases arm_${name})
endforeach()
