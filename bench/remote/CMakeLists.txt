# The CUDA program that remote.py times, natively and through `yoke run`.
if(NOT YOKE_CUDA)
  return()
endif()
add_executable(yoke-bench-remote-work work.cu)
set_target_properties(yoke-bench-remote-work PROPERTIES CUDA_STANDARD 20)
target_link_libraries(yoke-bench-remote-work PRIVATE CUDA::cudart)
yoke_warnings(yoke-bench-remote-work)
