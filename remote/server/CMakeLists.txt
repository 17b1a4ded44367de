# The supervisor behind `yoke serve`, and the worker process that it starts for each client.
add_library(yoke_server STATIC confine.cpp control.cpp gpus.cpp inspect.cpp metrics.cpp pool.cpp spawn.cpp
  supervisor.cpp surveyor.cpp worker_process.cpp workers.cpp)
target_link_libraries(yoke_server PUBLIC yoke_wire)
# No call's bytes pass through this code.
target_compile_options(yoke_server PRIVATE -O1)
yoke_warnings(yoke_server)

if(NOT TARGET yoke_worker_calls)
  return()
endif()
add_executable(yoke_worker worker_main.cpp)
target_link_libraries(yoke_worker PRIVATE yoke_server yoke_worker_calls)
yoke_warnings(yoke_worker)
# It loads the CUDA runtime by name: the toolkit's here, and the private copy beside it once installed.
set_target_properties(yoke_worker PROPERTIES
  OUTPUT_NAME yoke-worker RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/remote
  BUILD_RPATH "${CUDAToolkit_LIBRARY_DIR}" INSTALL_RPATH "$ORIGIN")
target_link_options(yoke_worker PRIVATE LINKER:--enable-new-dtags)

if(YOKE_INSTALL)
  install(TARGETS yoke_worker DESTINATION ${CMAKE_INSTALL_LIBDIR}/yoke)
  # The prefix is known only when installing.
  install(CODE "
    set(prefix \"\${CMAKE_INSTALL_PREFIX}\")
    cmake_path(APPEND prefix [[${CMAKE_INSTALL_BINDIR}]] yoke OUTPUT_VARIABLE command)
    configure_file([[${CMAKE_CURRENT_SOURCE_DIR}/yoke.service.in]] [[${CMAKE_CURRENT_BINARY_DIR}/yoke.service]] @ONLY)")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/yoke.service DESTINATION lib/systemd/system)
endif()
