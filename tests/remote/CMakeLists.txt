# Programs that must behave the same on a GPU and through `yoke run`. ctest runs them against the double, and
# compare.sh on a real GPU.
if(NOT TARGET yoke_worker)
  return()
endif()
add_subdirectory(double)
add_subdirectory(fuzz)
find_package(Threads REQUIRED)

add_executable(runtime_cases runtime.cu)
add_executable(linked_cases linked.cu linked_part.cu)
set_target_properties(linked_cases PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_compile_options(linked_cases PRIVATE --default-stream=per-thread)
add_executable(driver_cases driver.cpp)
target_link_libraries(driver_cases PRIVATE CUDA::cuda_driver ${CMAKE_DL_LIBS})
# The run path would lead to the toolkit's stub of the driver.
set_target_properties(driver_cases PROPERTIES SKIP_BUILD_RPATH ON)

foreach(program runtime_cases linked_cases driver_cases)
  target_compile_features(${program} PRIVATE cxx_std_20)
  set_target_properties(${program} PROPERTIES CUDA_STANDARD 20)
  # Optimising the host code would only slow the build.
  target_compile_options(${program} PRIVATE $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-O0,-O0>)
  target_link_libraries(${program} PRIVATE Threads::Threads)
  yoke_warnings(${program})
endforeach()
# An RPATH, as PyTorch's libraries have, which no search path can displace.
foreach(program runtime_cases linked_cases)
  target_link_libraries(${program} PRIVATE CUDA::cudart ${CMAKE_DL_LIBS})
  target_link_options(${program} PRIVATE
    "$<HOST_LINK:-Wl$<COMMA>--disable-new-dtags$<COMMA>-rpath=$<TARGET_FILE_DIR:CUDA::cudart>>")
endforeach()
target_compile_definitions(runtime_cases PRIVATE TOOLKIT_RUNTIME="$<TARGET_FILE:CUDA::cudart>")

add_custom_command(OUTPUT kernels.fatbin
  COMMAND ${CMAKE_CUDA_COMPILER} "$<$<BOOL:${CMAKE_CUDA_HOST_COMPILER}>:-ccbin=${CMAKE_CUDA_HOST_COMPILER}>"
    -fatbin -x cu ${CMAKE_CURRENT_SOURCE_DIR}/kernels.hpp -Xcompiler=-w -o kernels.fatbin
  DEPENDS kernels.hpp kernel_types.hpp COMMAND_EXPAND_LISTS VERBATIM)
target_sources(driver_cases PRIVATE kernels.fatbin)
add_executable(static_runtime static_runtime.cpp)
target_link_libraries(static_runtime PRIVATE CUDA::cudart_static)
add_executable(own_library_cases own_library.cpp)
target_link_libraries(own_library_cases PRIVATE yoke::yoke CUDA::cudart)
target_compile_options(own_library_cases PRIVATE -O0)
yoke_warnings(own_library_cases)
add_executable(relay_tool relay_tool.cpp)
target_link_libraries(relay_tool PRIVATE yoke_relay)
yoke_warnings(relay_tool)

# All that the scripts run.
add_custom_target(remote_cases
  DEPENDS runtime_cases linked_cases driver_cases own_library_cases static_runtime yoke_cuda_double relay_tool
    yoke_cli)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(programs $<TARGET_FILE:yoke_cli> ${CMAKE_CURRENT_BINARY_DIR})
foreach(name cases round_trips devices refusals faults shares)
  add_test(NAME remote.${name} COMMAND ${here}/${name}_test.sh ${programs})
endforeach()
add_test(NAME remote.gpu COMMAND ${here}/compare.sh ${programs})
add_test(NAME remote.gpu_pytorch COMMAND ${here}/pytorch/compare.sh ${programs})
set_tests_properties(remote.cases remote.round_trips remote.devices remote.refusals remote.faults remote.shares
  remote.gpu remote.gpu_pytorch
  PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)

add_subdirectory(libraries)

# The manual lists NVML too, so only a build that has it can tell.
if(YOKE_NVML_INCLUDE)
  set(manual ${PROJECT_SOURCE_DIR}/docs/remote-functions.md)
  set(generated ${PROJECT_BINARY_DIR}/remote/api/generated/remote-functions.md)
  add_test(NAME remote.manual
    COMMAND sh -c [[cmp "$0" "$1" || { echo "To update it: cp $0 $1"; exit 1; }]] ${generated} ${manual})
endif()
