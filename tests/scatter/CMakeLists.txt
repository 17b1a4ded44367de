# yoke-scatter, and for_each_worker, which it runs on.
#
# YOKE_TEST_FULL=1 follows enough photons to check each published value at its stated tolerance.
yoke_program(yoke_worker_tests overlap_test.cpp worker_test.cpp)
target_link_libraries(yoke_worker_tests PRIVATE yoke_test_main)
yoke_run(workers     yoke_worker_tests "-*gpu*")
yoke_run(gpu_workers yoke_worker_tests "*gpu*")
yoke_run(checked_workers yoke_worker_tests "-*gpu*" YOKE_CHECK=1)

if(NOT TARGET yoke_scattering)
  return()
endif()
add_executable(yoke_scatter_tests input_test.cpp optics_test.cpp transport_test.cpp)
target_link_libraries(yoke_scatter_tests PRIVATE yoke_scattering yoke_test_main)
target_compile_definitions(yoke_scatter_tests PRIVATE SCENES="${PROJECT_SOURCE_DIR}/apps/scatter/scenes/")
# Optimising these would only slow the build.
target_compile_options(yoke_scatter_tests PRIVATE -O0)
yoke_warnings(yoke_scatter_tests)
yoke_run(scatter     yoke_scatter_tests "-*gpu*")
yoke_run(gpu_scatter yoke_scatter_tests "*gpu*" YOKE_SPLIT_ALL=1)
add_test(NAME scatter_command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh $<TARGET_FILE:yoke_scatter>
  ${PROJECT_SOURCE_DIR}/apps/scatter/scenes)

# A small change can stop g++ from vectorising a step, with no other sign. Only that loop takes square roots of
# whole vectors.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64" AND CMAKE_OBJDUMP)
  if(CMAKE_BUILD_TYPE STREQUAL "Release")
    add_test(NAME scatter_vectorised
      COMMAND sh -c "\"$0\" -d \"$1\" | grep 'vsqrtps.*zmm'" ${CMAKE_OBJDUMP} $<TARGET_FILE:yoke_scatter>)
  endif()
endif()
