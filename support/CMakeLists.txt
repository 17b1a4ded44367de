# What the programs share: tables, charts, pages, files, TOML and child processes. It does not use the library.
find_package(Threads REQUIRED)
find_package(tomlplusplus 3 CONFIG QUIET)
if(NOT tomlplusplus_FOUND)
  message(FATAL_ERROR "The programs need toml++ (libtomlplusplus-dev). Install it, or build the library alone: "
                      "-DYOKE_PROGRAMS=OFF.")
endif()

add_library(yoke_support STATIC
  chart.cpp files.cpp format.cpp html.cpp json.cpp launch.cpp process.cpp progress.cpp scale.cpp suggest.cpp
  table.cpp toml.cpp)
# Headers are included as "support/NAME.hpp".
target_include_directories(yoke_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_features(yoke_support PUBLIC cxx_std_20)
target_link_libraries(yoke_support
  PUBLIC fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus Threads::Threads)
# More would only slow the build.
target_compile_options(yoke_support PRIVATE -O1)
set_target_properties(yoke_support PROPERTIES POSITION_INDEPENDENT_CODE ON)
yoke_warnings(yoke_support)

add_subdirectory(help)
