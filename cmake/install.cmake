# Installs the library, its headers and its CMake package, as a tree that can be moved.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/yoke)
install(TARGETS yoke EXPORT yoke-targets)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs/ TYPE DOC)
install(EXPORT yoke-targets NAMESPACE yoke:: DESTINATION ${package_folder})

configure_file(cmake/yoke-config.cmake.in package/yoke-config.cmake @ONLY)
write_basic_package_version_file(package/yoke-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/package/yoke-config.cmake ${PROJECT_BINARY_DIR}/package/yoke-config-version.cmake
  cmake/build_type_advice.cmake cmake/cuda_advice.cmake cmake/cuda_runtime.cmake cmake/cuda_standard.cmake
  DESTINATION ${package_folder})

# A private copy of the CUDA runtime lets the tree work on machines with no toolkit.
if(YOKE_CUDA)
  get_target_property(runtime CUDA::cudart IMPORTED_LOCATION)
  file(REAL_PATH "${runtime}" runtime)
  install(FILES "${runtime}"
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/yoke RENAME libcudart.so.${CUDAToolkit_VERSION_MAJOR})
  set_property(TARGET yoke APPEND PROPERTY INSTALL_RPATH "$ORIGIN/yoke")
endif()
# For a Highway or OpenMP library outside the system's folders.
set_property(TARGET yoke PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
