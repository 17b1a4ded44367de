# All that a program gets from linking yoke::yoke.
target_include_directories(yoke PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# cuda_std_20 is an error wherever CMake does not know it or CUDA is enabled only in another folder. So nvcc
# gets the standard as a flag, and the feature is only there to overrule a target that asks for an older one.
target_compile_features(yoke PUBLIC cxx_std_20
  INTERFACE "$<$<IN_LIST:$<TARGET_PROPERTY:CUDA_STANDARD>,11$<SEMICOLON>14$<SEMICOLON>17>:cuda_std_20>")

# Never --expt-relaxed-constexpr: with it, host-only code in a kernel compiles silently to wrong answers.
set(nvcc_flags -std=c++20 --extended-lambda -Xcompiler=-fopenmp-simd -Werror=cross-execution-space-call)
target_compile_options(yoke PUBLIC
  $<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd> "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")
# Vector loops over a program's functions are right only if its locals are initialised: see cpu/loop.hpp. The
# library's own loops have no local arrays.
set(can_zero $<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,12>>)
target_compile_options(yoke INTERFACE
  $<$<AND:${can_zero},$<COMPILE_LANGUAGE:CXX>>:-ftrivial-auto-var-init=zero>
  $<$<AND:${can_zero},$<COMPILE_LANGUAGE:CUDA>>:-Xcompiler=-ftrivial-auto-var-init=zero>)
target_compile_definitions(yoke PRIVATE YOKE_LOCALS_ZEROED INTERFACE $<${can_zero}:YOKE_LOCALS_ZEROED>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  target_compile_options(yoke INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fveclib=libmvec>)
  target_link_libraries(yoke PUBLIC mvec)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  # Notes on how g++ before 10 passed some structures.
  target_compile_options(yoke PUBLIC $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-psabi>)
endif()

# An installed Yoke adds the runtime of its user's own toolkit instead: see yoke-config.cmake.in.
if(YOKE_CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/cuda_runtime.cmake)
  target_link_libraries(yoke PRIVATE CUDA::cudart)
  yoke_share_cuda_runtime(yoke)
endif()
