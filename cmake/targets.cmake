# Helpers for this project's own targets.

# Turns on the project's warnings for `target`.
function(yoke_warnings target)
  set(flags -Wall -Wextra -Wshadow $<$<BOOL:${YOKE_WERROR}>:-Werror>)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${flags}>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;$<$<BOOL:${YOKE_WERROR}>:-Werror=all-warnings>>")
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
