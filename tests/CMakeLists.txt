# The test programs, and the runs that ctest makes of them.
#
# YOKE_TEST_REQUIRE_GPU=1 fails, rather than skips, the GPU tests where there is no GPU.
# YOKE_TEST_QUICK=1 uses few sizes and no huge ones, for compute-sanitizer.
find_package(GTest 1.12 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# Users are promised vector code at -O2, which also compiles faster.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# nvcc's own -O would overrule a level that one test asks of the host's compiler.
string(REPLACE -O3 -Xcompiler=-O2 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

add_library(yoke_test_main STATIC main.cpp)
target_link_libraries(yoke_test_main PUBLIC GTest::gtest)
yoke_warnings(yoke_test_main)

set(sources
  arguments_test.cpp concurrency_test.cpp cpu_only_test.cpp elementwise_test.cpp for_each_index_test.cpp
  functions_test.cpp histogram_test.cpp order_test.cpp reduce_test.cpp scan_test.cpp select_test.cpp
  user_types_test.cpp vector_test.cpp views_test.cpp)
if(YOKE_CUDA)
  list(APPEND sources cuda_interop_test.cu)
endif()
yoke_program(yoke_tests ${sources})
target_link_libraries(yoke_tests PRIVATE yoke_test_main OpenMP::OpenMP_CXX)
set_source_files_properties(concurrency_test.cpp PROPERTIES
  COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fopenmp>)

yoke_program(yoke_process_tests check_mode_test.cpp process_test.cpp)
target_link_libraries(yoke_process_tests PRIVATE yoke_test_main)

add_executable(yoke_host_tests host_compiler_test.cpp)
target_link_libraries(yoke_host_tests PRIVATE yoke::yoke yoke_test_main)
yoke_warnings(yoke_host_tests)
if(YOKE_CUDA)
  target_sources(yoke_host_tests PRIVATE mixed_compilers.cu)
  target_compile_definitions(yoke_host_tests PRIVATE YOKE_TEST_MIXED_COMPILERS)
endif()

add_executable(yoke_internal_tests intervals_test.cpp shapes_test.cpp team_test.cpp)
target_include_directories(yoke_internal_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(yoke_internal_tests PRIVATE yoke::yoke yoke_test_main OpenMP::OpenMP_CXX)
yoke_warnings(yoke_internal_tests)

# yoke_run(name program filter [VARIABLE=value...])
function(yoke_run name program filter)
  add_test(NAME ${name} COMMAND ${program} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ARGN}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

yoke_run(cpu             yoke_tests         "-*gpu*:*/fastest")
yoke_run(fastest         yoke_tests         "*/fastest")
yoke_run(cpu_baseline    yoke_tests         "*/cpu-*.huge_*"       YOKE_VECTOR=baseline OMP_NUM_THREADS=3)
yoke_run(cpu_avx2        yoke_tests         "*/cpu-*.huge_*"       YOKE_VECTOR=avx2 OMP_NUM_THREADS=1)
yoke_run(small_calls     yoke_process_tests "fresh_process.*"      YOKE_TEST_ALONE=1)
yoke_run(hidden_devices  yoke_process_tests "hidden_devices.*"     CUDA_VISIBLE_DEVICES=-1)
yoke_run(wrong_devices   yoke_process_tests "wrong_devices.*"      YOKE_DEVICES=tpu)
yoke_run(only_cpu        yoke_process_tests "only_cpu.*"           YOKE_DEVICES=cpu)
yoke_run(check_mode      yoke_process_tests "*checked.*-*gpu*"     YOKE_CHECK=1)
yoke_run(host_compiler   yoke_host_tests    "-*gpu*")
yoke_run(internals       yoke_internal_tests "*")
yoke_run(cpu_shapes_baseline yoke_internal_tests "*shaped_input*/cpu" YOKE_VECTOR=baseline OMP_NUM_THREADS=3)
yoke_run(cpu_shapes_avx2 yoke_internal_tests "*shaped_input*/seq"  YOKE_VECTOR=avx2)
yoke_run(gpu             yoke_tests         "*gpu*")
yoke_run(gpu_only        yoke_process_tests "gpu_only.*"           YOKE_DEVICES=gpu)
yoke_run(gpu_capped      yoke_process_tests "gpu_capped.*"         YOKE_GPU_MEMORY=64M)
yoke_run(gpu_fault       yoke_process_tests "gpu_fault.*"          YOKE_TEST_ALONE=1)
yoke_run(gpu_check_mode  yoke_process_tests "gpu_checked.*:*checked.*/gpu" YOKE_CHECK=1)
yoke_run(gpu_host_compiler yoke_host_tests  "*gpu*")
if(YOKE_CUDA)
  yoke_run(gpu_reset yoke_process_tests "gpu_reset.*" YOKE_TEST_ALONE=1)
endif()

# CMake has one C++ compiler for each build, so Clang's object comes from a custom command.
find_program(YOKE_CLANG clang++)
if(YOKE_CLANG AND NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/host_compiler_test.cpp)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/clang_test.o)
  set(flags -std=c++20 -O2 -fPIE -fopenmp-simd -Wall -Wextra -Wshadow $<$<BOOL:${YOKE_WERROR}>:-Werror>)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
    list(APPEND flags -fveclib=libmvec)
  endif()
  add_custom_command(OUTPUT ${object}
    COMMAND ${YOKE_CLANG} ${flags} -I${PROJECT_SOURCE_DIR}/include
      -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source} DEPFILE ${object}.d COMMAND_EXPAND_LISTS VERBATIM)
  add_executable(yoke_clang_tests ${object})
  set_target_properties(yoke_clang_tests PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(yoke_clang_tests PRIVATE yoke::yoke yoke_test_main)
  yoke_run(clang     yoke_clang_tests "-*gpu*")
  yoke_run(gpu_clang yoke_clang_tests "*gpu*")
endif()

# The assertion itself must name the fix; a quoted line of source does not count.
foreach(name captured_pointer plain_lambda)
  add_test(NAME compile_fail_${name} COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
    -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/compile_fail/${name}.cpp)
  set_tests_properties(compile_fail_${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "static.assert(ion)? failed[^\n]*YOKE_FN")
endforeach()

yoke_add_subfolders()
include(${CMAKE_CURRENT_SOURCE_DIR}/examples.cmake OPTIONAL)
