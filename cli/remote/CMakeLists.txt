# yoke serve, yoke run and yoke devices --server.
add_library(yoke_remote_cli STATIC
  cuda_runtime_check.cpp lease.cpp places.cpp remote_devices.cpp remote_run.cpp serve.cpp settings.cpp watcher.cpp)
target_include_directories(yoke_remote_cli PUBLIC ${PROJECT_SOURCE_DIR}/cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(yoke_remote_cli PUBLIC yoke_server yoke_support PRIVATE yoke::yoke)
file(RELATIVE_PATH private_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/yoke)
target_compile_definitions(yoke_remote_cli PRIVATE YOKE_PRIVATE_FOLDER="${private_folder}")
# Optimising these would only slow the build.
target_compile_options(yoke_remote_cli PRIVATE -O0)
yoke_warnings(yoke_remote_cli)

foreach(part yoke_worker yoke_client_libraries)
  if(TARGET ${part})
    add_dependencies(yoke_cli ${part})
  endif()
endforeach()
