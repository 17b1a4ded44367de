# A GPU on another machine. The link and the server's supervisor need no CUDA, the client needs only its headers,
# and the worker needs the toolkit.
if(YOKE_CUDA)
  set(cuda_headers ${CUDAToolkit_INCLUDE_DIRS})
else()
  # The headers are the same for every processor.
  find_path(YOKE_CUDA_INCLUDE cuda_runtime_api.h NO_CMAKE_FIND_ROOT_PATH NO_DEFAULT_PATH PATH_SUFFIXES include
    PATHS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
    DOC "The folder of CUDA 13's headers, for a remote client that is built without nvcc")
  set(cuda_headers ${YOKE_CUDA_INCLUDE})
endif()
find_path(cuda_include cudaTypedefs.h PATHS ${cuda_headers} NO_CMAKE_FIND_ROOT_PATH NO_DEFAULT_PATH NO_CACHE)
if(cuda_include)
  file(STRINGS ${cuda_include}/cuda.h is_cuda_13 REGEX "^#define CUDA_VERSION 13")
endif()

add_subdirectory(wire)
if(is_cuda_13)
  add_subdirectory(api)
  add_subdirectory(client)
else()
  message(STATUS "Yoke: `yoke run` will not work in this build, as it needs CUDA 13's headers "
                 "(YOKE_CUDA_INCLUDE names their folder)")
endif()
if(is_cuda_13 AND YOKE_CUDA)
  add_subdirectory(worker)
else()
  message(STATUS "Yoke: `yoke serve` will not work in this build, as it needs CUDA 13's toolkit")
endif()
add_subdirectory(server)
