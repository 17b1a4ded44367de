# Gives `target`'s users the shared CUDA runtime. It comes on their link line before the static one that CMake
# adds for .cu files, which then supplies nothing. CMake leaves nvcc's own folders out of the run path, so
# that is added.
function(yoke_share_cuda_runtime target)
  get_target_property(runtime CUDA::cudart IMPORTED_LOCATION)
  cmake_path(GET runtime PARENT_PATH folder)
  target_link_libraries(${target} INTERFACE "$<BUILD_INTERFACE:CUDA::cudart>")
  if(NOT folder MATCHES "^(/usr)?/lib(64|/${CMAKE_LIBRARY_ARCHITECTURE})?$")
    target_link_options(${target} INTERFACE "$<BUILD_INTERFACE:$<HOST_LINK:LINKER:-rpath,${folder}>>")
  endif()
endfunction()
