# The libraries that `yoke run` puts in front of a program: one with the client, and one for each of NVIDIA's
# that exports its symbols.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT YOKE_NVML_INCLUDE)
  list(FILTER sources EXCLUDE REGEX nvml.cpp$)
endif()

function(yoke_client_library target)
  yoke_remote_part(${target})
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/remote/lib BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  # Its threads outlive any dlclose.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete,--no-undefined)
  if(YOKE_INSTALL)
    install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_LIBDIR}/yoke/remote)
  endif()
endfunction()

add_library(yoke_client SHARED ${sources})
yoke_add_generated(yoke_client client_stubs.cpp)
yoke_add_maths(yoke_client)
yoke_client_library(yoke_client)
yoke_precompile(yoke_client)
target_link_libraries(yoke_client PRIVATE yoke_api)

# Stands in for lib<name>.so.<version>.
function(yoke_stand_in library name version)
  add_library(yoke_${library} SHARED)
  yoke_add_generated(yoke_${library} ${library}_exports.cpp)
  yoke_client_library(yoke_${library})
  target_link_libraries(yoke_${library} PRIVATE yoke_client)
  set_target_properties(yoke_${library} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version})
endfunction()

yoke_stand_in(driver cuda 1)
yoke_stand_in(runtime cudart 13)
# Programs import the runtime's symbols with its name as their version.
target_link_options(yoke_runtime PRIVATE LINKER:--default-symver)
add_custom_target(yoke_client_libraries DEPENDS yoke_driver yoke_runtime)
if(YOKE_NVML_INCLUDE)
  yoke_stand_in(nvml nvidia-ml 1)
  add_dependencies(yoke_client_libraries yoke_nvml)
endif()
foreach(name ${YOKE_MATHS})
  file(STRINGS ../api/libraries/${name}.txt line REGEX "^@library")
  string(REGEX MATCH "[0-9]+$" version ${line})
  yoke_stand_in(${name} ${name} ${version})
  target_link_options(yoke_${name} PRIVATE LINKER:--default-symver)
  add_dependencies(yoke_client_libraries yoke_${name})
endforeach()
