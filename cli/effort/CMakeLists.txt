# yoke effort.
find_program(YOKE_RE2C re2c)
if(NOT YOKE_RE2C)
  message(FATAL_ERROR "The yoke command needs re2c. Install it, or build the library alone: -DYOKE_PROGRAMS=OFF.")
endif()
add_custom_command(OUTPUT scanner.cpp
  COMMAND ${YOKE_RE2C} --no-debug-info --no-generation-date --bit-vectors -Wundefined-control-flow -Werror
    -o scanner.cpp ${CMAKE_CURRENT_SOURCE_DIR}/scanner.re
  DEPENDS scanner.re VERBATIM)
add_custom_target(yoke_scanner DEPENDS scanner.cpp)
if(NOT TARGET yoke_generated)
  add_custom_target(yoke_generated)
endif()
add_dependencies(yoke_generated yoke_scanner)

file(READ frameworks.toml frameworks)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS frameworks.toml)
configure_file(built_in_rules.cpp.in built_in_rules.cpp @ONLY)

add_library(yoke_effort STATIC
  brackets.cpp count.cpp mark_c.cpp mark_embedded.cpp mark_fortran.cpp report.cpp rules.cpp sources.cpp tokens.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/built_in_rules.cpp ${CMAKE_CURRENT_BINARY_DIR}/scanner.cpp)
add_dependencies(yoke_effort yoke_scanner)
target_include_directories(yoke_effort PUBLIC ..)
target_link_libraries(yoke_effort PUBLIC yoke_support)
target_compile_options(yoke_effort PRIVATE -O2)
yoke_warnings(yoke_effort)
