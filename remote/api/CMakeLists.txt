# What both ends of a remote call share, and the sources that are generated for them.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_path(YOKE_NVML_INCLUDE nvml.h HINTS ${cuda_headers} ENV YOKE_NVML_INCLUDE NO_CMAKE_FIND_ROOT_PATH
  DOC "The folder of nvml.h")
foreach(header crt/host_config.h cudaProfiler.h)
  if(NOT EXISTS ${cuda_include}/${header})
    message(FATAL_ERROR "CUDA's headers in ${cuda_include} lack ${header}. NVIDIA ships them in three packages: "
                        "cudart (or runtime), crt and profiler-api.")
  endif()
endforeach()

add_library(yoke_api_headers INTERFACE)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(YOKE_GENERATED ${generated} PARENT_SCOPE)
set(folders ${generated} ${cuda_headers})
if(YOKE_NVML_INCLUDE)
  list(APPEND folders ${YOKE_NVML_INCLUDE})
  set(nvml -DYOKE_HAS_NVML)
  target_compile_definitions(yoke_api_headers INTERFACE YOKE_HAS_NVML)
else()
  message(STATUS "Yoke: `yoke run` will offer no NVML, as there is no nvml.h (YOKE_NVML_INCLUDE names its folder)")
endif()

# The maths libraries whose headers are here.
set(maths)
file(GLOB tables CONFIGURE_DEPENDS libraries/cu*.txt)
foreach(table ${tables})
  cmake_path(GET table STEM name)
  string(TOUPPER YOKE_${name}_INCLUDE folder)
  file(STRINGS ${table} line REGEX "^@exports")
  string(REGEX MATCH "[A-Za-z_]+\\.h" header ${line})
  find_path(${folder} ${header} HINTS ${cuda_headers} NO_CMAKE_FIND_ROOT_PATH DOC "The folder of ${header}")
  if(${folder})
    list(APPEND maths ${name})
    list(APPEND folders ${${folder}})
  else()
    message(STATUS "Yoke: `yoke run` will offer no ${name}, as there is no ${header} (${folder} names its folder)")
  endif()
endforeach()
set(YOKE_MATHS ${maths} PARENT_SCOPE)
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
target_include_directories(yoke_api_headers SYSTEM INTERFACE ${folders})

file(GLOB generator CONFIGURE_DEPENDS generator/*.py)
list(TRANSFORM folders PREPEND -isystem)
set(stamps)

# generate(NAME TABLE HEADER INCLUDE_FOLDER SCRIPT [ARGUMENT...] OUTPUTS FILE...)
macro(generate name table header include script)
  cmake_parse_arguments(given "" "" OUTPUTS ${ARGN})
  list(TRANSFORM given_OUTPUTS PREPEND ${generated}/)
  add_custom_command(OUTPUT ${name}.stamp BYPRODUCTS ${given_OUTPUTS}
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -E -P -w ${nvml} -I${PROJECT_SOURCE_DIR}/remote ${folders}
      -x c++ ${CMAKE_CURRENT_SOURCE_DIR}/${header} -o ${name}.ii
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/${script}
      --table ${CMAKE_CURRENT_SOURCE_DIR}/${table} --preprocessed ${name}.ii --include ${include}
      --output ${generated} ${given_UNPARSED_ARGUMENTS}
    COMMAND ${CMAKE_COMMAND} -E touch ${name}.stamp
    DEPENDS ${table} ${header} operations.hpp ${generator}
    COMMENT "Generating the remote calls of ${name}" VERBATIM)
  list(APPEND stamps ${name}.stamp)
endmacro()

generate(cuda calls.txt declarations.hpp ${cuda_include} generate.py --libraries ${maths}
  OUTPUTS calls.hpp signatures.cpp client_stubs.cpp thunks.cpp entry_points.inc remote-functions.md
    driver_exports.cpp runtime_exports.cpp nvml_exports.cpp)
foreach(name ${maths})
  string(TOUPPER YOKE_${name}_INCLUDE folder)
  generate(${name} libraries/${name}.txt libraries/${name}.hpp ${${folder}} generate_library.py
    OUTPUTS ${name}_calls.hpp ${name}_signatures.cpp ${name}_thunks.cpp ${name}_exports.cpp)
endforeach()
add_custom_target(yoke_generated_calls DEPENDS ${stamps})
if(NOT TARGET yoke_generated)
  add_custom_target(yoke_generated)
endif()
add_dependencies(yoke_generated yoke_generated_calls)

# Settings for a part of either end.
function(yoke_remote_part target)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/remote)
  target_link_libraries(${target} PRIVATE yoke_api_headers)
  add_dependencies(${target} yoke_generated_calls)
  yoke_warnings(${target})
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2> -Wno-deprecated-declarations)
endfunction()

# Most of the time that each of its small files takes goes on these.
function(yoke_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <atomic> <condition_variable> <deque> <filesystem>
    <functional> <map> <memory> <mutex> <optional> <set> <span> <string> <thread> <unordered_map> <vector>)
endfunction()

# Generated code only passes arguments on, so it gains little from the optimiser, and need not use them all.
function(yoke_add_generated target name)
  target_sources(${target} PRIVATE ${YOKE_GENERATED}/${name})
  set_source_files_properties(${YOKE_GENERATED}/${name} PROPERTIES
    GENERATED ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-Og;-Wno-unused-parameter")
endfunction()

# The hand-written parts of the maths libraries of this build: libraries/NAME.cpp and libraries/NAME_*.cpp.
function(yoke_add_maths target)
  foreach(name ${YOKE_MATHS})
    file(GLOB parts CONFIGURE_DEPENDS libraries/${name}.cpp libraries/${name}_*.cpp)
    target_sources(${target} PRIVATE ${parts})
  endforeach()
endfunction()

set(YOKE_GENERATED ${generated})
add_library(yoke_api STATIC image.cpp twin.cpp)
yoke_add_generated(yoke_api signatures.cpp)
foreach(name ${maths})
  yoke_add_generated(yoke_api ${name}_signatures.cpp)
endforeach()
yoke_remote_part(yoke_api)
target_link_libraries(yoke_api PUBLIC yoke_wire yoke_api_headers)
