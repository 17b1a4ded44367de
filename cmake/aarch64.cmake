# A toolchain file for 64-bit Arm, with Debian's cross compiler. The libraries are those of the arm64 packages on
# this machine, or those under CMAKE_SYSROOT.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)

# This machine's toolkit has no libraries for Arm. The remote client needs none.
set(YOKE_CUDA OFF CACHE STRING "Build the CUDA back end")
# FindMPI would take this machine's.
set(YOKE_MPI OFF CACHE STRING "Build yoke::mpi on MPI")

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
if(CMAKE_SYSROOT)
  foreach(kind LIBRARY INCLUDE PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
  endforeach()
  set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
endif()
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)

find_program(YOKE_QEMU qemu-aarch64)
if(YOKE_QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR ${YOKE_QEMU} -L ${CMAKE_SYSROOT}/)
endif()
