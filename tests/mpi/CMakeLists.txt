# yoke::mpi: alone, and under Open MPI's mpirun where there is one.
yoke_program(yoke_mpi_tests ranks_test.cpp)
target_link_libraries(yoke_mpi_tests PRIVATE yoke::mpi GTest::gtest)
target_compile_options(yoke_mpi_tests PRIVATE $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-O1,-O1>)
yoke_run(mpi_alone yoke_mpi_tests "*/cpu:job.*")

get_target_property(launcher yoke_mpi YOKE_LAUNCHER)
if(NOT launcher)
  return()
endif()

# under_mpi(name script arguments...)
function(under_mpi name script)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${launcher} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

set(tests $<TARGET_FILE:yoke_mpi_tests>)
under_mpi(mpi_two      ranks_test.sh ${tests} 2 "*/cpu:job.*")
under_mpi(gpu_mpi      ranks_test.sh ${tests} 3 "*/gpu")
under_mpi(mpi_failures failures_test.sh ${tests})
if(YOKE_CUDA)
  under_mpi(mpi_double ranks_test.sh ${tests} 3 "*/gpu:*/split")
  set_tests_properties(mpi_double PROPERTIES
    ENVIRONMENT "LD_PRELOAD=$<TARGET_FILE:yoke_gpu_double>;YOKE_SPLIT_ALL=1")
endif()
if(YOKE_PROGRAMS)
  under_mpi(mpi_hosts   hosts_test.sh ${tests} $<TARGET_FILE:yoke_heat>)
  under_mpi(mpi_heat    heat_test.sh $<TARGET_FILE:yoke_heat> $<TARGET_FILE:yoke_flow>)
  under_mpi(mpi_scatter scatter_test.sh $<TARGET_FILE:yoke_scatter>
    ${PROJECT_SOURCE_DIR}/apps/scatter/scenes/step_cloud.toml)
else()
  under_mpi(mpi_hosts hosts_test.sh ${tests})
endif()
