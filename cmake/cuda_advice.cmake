# With CUDA 12, CMake's default is 52, for which ptxas refuses Yoke's kernels one instruction at a time.
if(";${CMAKE_CUDA_ARCHITECTURES}" MATCHES ";([1-6][0-9])(-[a-z]+)?(;|$)")
  message(WARNING "Yoke's kernels do not compile for architecture ${CMAKE_MATCH_1}. "
                  "Add -DCMAKE_CUDA_ARCHITECTURES=75, or the number of a later GPU.")
endif()
