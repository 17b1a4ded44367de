# Six kernels in six ways: a program suite-VARIANT for each way whose toolchain is here.
set(YOKE_SUITE_ARCH native CACHE STRING "The -march of every variant in the suite")

add_library(suite_shared STATIC shared/inputs.cpp shared/main.cpp)
target_include_directories(suite_shared PUBLIC shared)
target_link_libraries(suite_shared PUBLIC yoke::yoke PRIVATE OpenMP::OpenMP_CXX)
yoke_warnings(suite_shared)

# All variants get the same flags.
set(host_flags -O3 -march=${YOKE_SUITE_ARCH} -ffast-math)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  list(APPEND host_flags -mprefer-vector-width=512)
endif()
list(TRANSFORM host_flags PREPEND -Xcompiler= OUTPUT_VARIABLE nvcc_flags)

add_custom_target(suite)
function(suite_variant name source)
  add_executable(suite-${name} ${source})
  target_compile_options(suite-${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags};--use_fast_math>")
  target_link_libraries(suite-${name} PRIVATE suite_shared ${ARGN})
  yoke_warnings(suite-${name})
  add_dependencies(suite suite-${name})
endfunction()

suite_variant(serial serial/variant.cpp)
suite_variant(openmp openmp/variant.cpp OpenMP::OpenMP_CXX)
suite_variant(yoke yoke/variant.cpp)
if(YOKE_CUDA)
  set_source_files_properties(yoke/variant.cpp PROPERTIES LANGUAGE CUDA)
  suite_variant(cuda cuda/variant.cu)
endif()

# Without its nvptx compiler, GCC runs OpenACC on one core.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  suite_variant(openacc openacc/variant.cpp)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-prog-name=accel/nvptx-none/mkoffload
    OUTPUT_VARIABLE offloader OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(flags -fopenacc -foffload=disable)
  if(IS_ABSOLUTE "${offloader}")
    # Newer toolkits no longer know the old GPU that the assembler would check the code for.
    set(flags -fopenacc -foffload=nvptx-none -fcf-protection=none -fno-stack-protector
      "-foffload-options=nvptx-none=-O3 -ffast-math -lm -misa=sm_75 -Wa,--no-verify")
  endif()
  # For clang-tidy, which has no openacc.h of its own.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=include/openacc.h
    OUTPUT_VARIABLE header OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(CONFIGURE OUTPUT openacc.h CONTENT "#include \"${header}\"\n")
  target_include_directories(suite-openacc SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(suite-openacc PRIVATE ${flags})
  # GCC's table of offloaded functions is not position-independent.
  target_link_options(suite-openacc PRIVATE ${flags} -no-pie)
endif()

find_package(OpenCL QUIET)
find_path(YOKE_OPENCL_HPP CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
if(OpenCL_FOUND AND YOKE_OPENCL_HPP)
  file(GLOB kernels CONFIGURE_DEPENDS opencl/*.cl)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels})
  execute_process(COMMAND ${CMAKE_COMMAND} -E cat ${kernels} OUTPUT_VARIABLE text)
  file(CONFIGURE OUTPUT opencl_source.hpp @ONLY
    CONTENT "inline constexpr const char* opencl_source = R\"cl(@text@)cl\";\n")
  suite_variant(opencl opencl/variant.cpp OpenCL::OpenCL)
  target_include_directories(suite-opencl SYSTEM PRIVATE ${YOKE_OPENCL_HPP} ${CMAKE_CURRENT_BINARY_DIR})
endif()
