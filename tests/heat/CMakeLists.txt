# yoke-heat in one process. tests/mpi runs it over ranks.
if(NOT TARGET yoke_conduction)
  return()
endif()
add_executable(yoke_heat_tests heat_test.cpp)
target_link_libraries(yoke_heat_tests PRIVATE yoke_conduction yoke_test_main)
# Optimising it would only slow the build.
target_compile_options(yoke_heat_tests PRIVATE -O0)
yoke_warnings(yoke_heat_tests)
yoke_run(heat     yoke_heat_tests "-*/gpu:*/split" OMP_WAIT_POLICY=passive)
yoke_run(gpu_heat yoke_heat_tests "*/gpu:*/split" YOKE_SPLIT_ALL=1)
if(YOKE_CUDA)
  yoke_run(heat_double yoke_heat_tests "*/gpu:*damps*/split"
    LD_PRELOAD=$<TARGET_FILE:yoke_gpu_double> YOKE_SPLIT_ALL=1 OMP_WAIT_POLICY=passive)
endif()
add_test(NAME heat_command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh $<TARGET_FILE:yoke_heat>)
