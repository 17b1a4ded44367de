# What a worker does with its client's calls.

# As PTX for any GPU, which the driver compiles when a client first uses managed memory.
add_custom_command(OUTPUT patch_kernel.ptx
  COMMAND ${CMAKE_CUDA_COMPILER} -std=c++17 -ptx -arch=compute_75
    "$<$<BOOL:${CMAKE_CUDA_HOST_COMPILER}>:-ccbin=${CMAKE_CUDA_HOST_COMPILER}>"
    ${CMAKE_CURRENT_SOURCE_DIR}/patch_kernel.cu -o patch_kernel.ptx
  DEPENDS patch_kernel.cu ../api/patch.hpp COMMAND_EXPAND_LISTS VERBATIM)
add_custom_command(OUTPUT patch_kernel_text.cpp
  COMMAND sh -c "(echo 'extern \"C\" const char yoke_patch_kernel[] = R\"ptx('; cat $0; echo ')ptx\";') >$1"
    patch_kernel.ptx patch_kernel_text.cpp
  DEPENDS patch_kernel.ptx VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(yoke_worker_calls STATIC ${sources} patch_kernel_text.cpp)
yoke_add_generated(yoke_worker_calls thunks.cpp)
foreach(name ${YOKE_MATHS})
  yoke_add_generated(yoke_worker_calls ${name}_thunks.cpp)
endforeach()
yoke_add_maths(yoke_worker_calls)
yoke_remote_part(yoke_worker_calls)
yoke_precompile(yoke_worker_calls)
target_link_libraries(yoke_worker_calls PUBLIC yoke_api)
