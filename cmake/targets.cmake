# Helpers for this project's own targets.

# Turns on the project's warnings for `target`.
function(yoke_warnings target)
  set(flags -Wall -Wextra -Wshadow $<$<BOOL:${YOKE_WERROR}>:-Werror>)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${flags}>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;$<$<BOOL:${YOKE_WERROR}>:-Werror=all-warnings>>")
endfunction()

# Adds each subfolder that has a CMakeLists.txt.
function(yoke_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# An executable on Yoke whose sources go through nvcc if there is one.
function(yoke_program target)
  add_executable(${target} ${ARGN})
  if(YOKE_CUDA)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA)
  endif()
  target_link_libraries(${target} PRIVATE yoke::yoke)
  yoke_warnings(${target})
endfunction()

# Installs `target` in bin. Unless it sets OUTPUT_NAME, its file is named yoke-<target>, in the build folder
# too.
function(yoke_install_program target)
  get_target_property(name ${target} OUTPUT_NAME)
  if(NOT name)
    string(REGEX REPLACE "^yoke[-_]" "" name ${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME yoke-${name})
  endif()
  file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET ${target} APPEND PROPERTY
    INSTALL_RPATH "$ORIGIN/${libraries}" "$ORIGIN/${libraries}/yoke")
  if(YOKE_INSTALL)
    install(TARGETS ${target})
  endif()
endfunction()

# Installs the man pages and shell completion that the program `target` writes: see support/help/help.hpp. A
# cross-build has them only if it has an emulator.
function(yoke_install_help target)
  if(NOT YOKE_INSTALL OR (CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR))
    return()
  endif()
  set(share ${CMAKE_CURRENT_BINARY_DIR}/share)
  add_custom_command(OUTPUT ${share}.stamp
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}
    COMMAND ${target} --write-help ${share}
    COMMAND ${CMAKE_COMMAND} -E touch ${share}.stamp
    DEPENDS ${target} VERBATIM)
  add_custom_target(${target}_help ALL DEPENDS ${share}.stamp)
  install(DIRECTORY ${share}/man/ TYPE MAN)
  install(DIRECTORY ${share}/bash-completion ${share}/zsh DESTINATION ${CMAKE_INSTALL_DATAROOTDIR})
endfunction()
