# `cpack` in the build folder makes a .deb.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Yoke maintainers")
set(CPACK_PACKAGE_DESCRIPTION
  "Yoke is a C++20 library of data-parallel algorithms. Each call runs on the CPU's cores or on\n\
a GPU, whichever finishes first. This package has the library, its headers and CMake package,\n\
the yoke command, two physics programs and the examples.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake (>= 3.22), g++ | clang")
if(YOKE_CUDA)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cuda-toolkit-${CUDAToolkit_VERSION_MAJOR} | nvidia-cuda-toolkit")
endif()
include(CPack)
