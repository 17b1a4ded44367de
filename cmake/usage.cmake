# All that a program gets from linking yoke::yoke.
target_include_directories(yoke PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# CMake 3.25 does not know cuda_std_20, so the standard goes to nvcc as a flag.
target_compile_options(yoke PUBLIC
  $<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd>
  "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--extended-lambda;-Xcompiler=-fopenmp-simd;-Werror=cross-execution-space-call>")
target_compile_features(yoke PUBLIC $<$<COMPILE_LANGUAGE:CXX>:cxx_std_20>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  target_compile_options(yoke INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fveclib=libmvec>)
  target_link_libraries(yoke PUBLIC mvec)
endif()
if(YOKE_CUDA)
  target_link_libraries(yoke PUBLIC CUDA::cudart)
endif()
