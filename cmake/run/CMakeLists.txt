# The project behind scripts/run: the one source file PROGRAM, built as any user's project would build it,
# into the folder PROGRAM_ID. Each program has a target of its own, so going back to one does not rebuild it.
cmake_minimum_required(VERSION 3.22)
project(yoke_run LANGUAGES CXX)

set(YOKE_INSTALL OFF)
add_subdirectory(../.. yoke)
get_directory_property(has_cuda DIRECTORY ../.. DEFINITION YOKE_CUDA)

cmake_path(GET PROGRAM STEM LAST_ONLY name)
add_executable(${PROGRAM_ID} "${PROGRAM}")
set_target_properties(${PROGRAM_ID} PROPERTIES OUTPUT_NAME "${name}" RUNTIME_OUTPUT_DIRECTORY ${PROGRAM_ID})
target_link_libraries(${PROGRAM_ID} PRIVATE yoke::yoke)
# Not the Release build type, which would turn off the program's assertions.
target_compile_options(${PROGRAM_ID} PRIVATE -O3)

if(has_cuda)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  set_source_files_properties("${PROGRAM}" PROPERTIES LANGUAGE CUDA)
  # The linker keeps only those that the program calls.
  target_link_options(${PROGRAM_ID} PRIVATE LINKER:--as-needed)
  foreach(library cublas cublasLt cufft curand cusolver cusparse nvrtc nvjpeg nvml cuda_driver
                  nppc nppial nppicc nppidei nppif nppig nppim nppist nppisu nppitc npps)
    target_link_libraries(${PROGRAM_ID} PRIVATE $<TARGET_NAME_IF_EXISTS:CUDA::${library}>)
  endforeach()
elseif(PROGRAM MATCHES "\\.cu$")
  message(FATAL_ERROR "${PROGRAM} needs nvcc 12 or later, and Yoke is being built without CUDA.")
else()
  set_source_files_properties("${PROGRAM}" PROPERTIES LANGUAGE CXX)
endif()
