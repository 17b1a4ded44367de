# Pools, their settings and metrics, and UCX, as a user meets them. The GPUs are the double's.
if(NOT TARGET yoke_worker)
  return()
endif()
set(names leases settings metrics slurm)
get_target_property(has_ucx yoke_wire YOKE_HAS_UCX)
if(has_ucx)
  list(APPEND names ucx)
endif()
foreach(name ${names})
  add_test(NAME pool.${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.sh $<TARGET_FILE:yoke_cli> ${PROJECT_BINARY_DIR}/tests/remote)
  set_tests_properties(pool.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
