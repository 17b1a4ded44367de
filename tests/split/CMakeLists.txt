# Splitting. Each suite runs on real GPUs where there are any, as two on each card, and everywhere on a double.
add_library(yoke_gpu_double MODULE gpu_double.cpp)
add_executable(yoke_schedule_tests schedule_test.cpp)
foreach(target yoke_gpu_double yoke_schedule_tests)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE yoke::yoke)
  yoke_warnings(${target})
endforeach()
target_link_libraries(yoke_schedule_tests PRIVATE yoke_test_main)
yoke_run(split_schedule yoke_schedule_tests "*")

set(on_double LD_PRELOAD=$<TARGET_FILE:yoke_gpu_double> YOKE_SPLIT_ALL=1 OMP_NUM_THREADS=4
  YOKE_TEST_QUICK=1)
set(on_gpus YOKE_LOGICAL_GPUS=2 YOKE_SPLIT_ALL=1)
yoke_run(split_host_compiler yoke_host_tests "*/split" ${on_double})
if(NOT YOKE_CUDA)
  return()  # Only nvcc makes the other calls fit for a GPU.
endif()

yoke_program(yoke_split_tests split_test.cpp)
target_link_libraries(yoke_split_tests PRIVATE yoke_test_main)
foreach(devices double gpus)
  yoke_run(split_algorithms_${devices} yoke_tests "*/split-*.huge_*" ${on_${devices}})
  yoke_run(split_${devices} yoke_split_tests "splitting.*" ${on_${devices}})
  yoke_run(split_learned_${devices} yoke_split_tests "learned_shares.*" ${on_${devices}} YOKE_SPLIT_ALL=0)
  yoke_run(split_capped_${devices} yoke_split_tests "*beyond_memory*" ${on_${devices}} YOKE_GPU_MEMORY=2M)
endforeach()
if(TARGET yoke_worker)
  add_test(NAME split_remote_gpus
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/servers_test.sh $<TARGET_FILE:yoke_cli> ${CMAKE_CURRENT_BINARY_DIR})
  set_tests_properties(split_remote_gpus PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()
