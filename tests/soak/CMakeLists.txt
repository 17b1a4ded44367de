# Mixed calls from many threads, with failing allocations. YOKE_SOAK_SECONDS makes the run longer.
add_executable(yoke_soak_tests soak_test.cpp failing_allocations.cpp)
target_link_libraries(yoke_soak_tests PRIVATE yoke::yoke yoke_test_main ${CMAKE_DL_LIBS})
target_include_directories(yoke_soak_tests PRIVATE ..)
target_compile_options(yoke_soak_tests PRIVATE -O1)
set_target_properties(yoke_soak_tests PROPERTIES ENABLE_EXPORTS ON)
yoke_warnings(yoke_soak_tests)
yoke_run(soak     yoke_soak_tests "soak.on_the_cpu" YOKE_DEVICES=cpu OMP_NUM_THREADS=4)
yoke_run(gpu_soak yoke_soak_tests "soak.with_a_gpu*" YOKE_GPU_MEMORY=16M)
yoke_run(soak_double yoke_soak_tests "soak.*whichever*"
  LD_PRELOAD=$<TARGET_FILE:yoke_gpu_double> YOKE_SPLIT_ALL=1 OMP_NUM_THREADS=4)
