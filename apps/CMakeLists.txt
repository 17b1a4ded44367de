# Programs that are built on Yoke's public headers only.
find_package(PNG 1.6 QUIET)
find_package(yaml-cpp CONFIG QUIET)
if(NOT (PNG_FOUND AND yaml-cpp_FOUND))
  message(FATAL_ERROR "yoke-scatter needs libpng and yaml-cpp (libpng-dev and libyaml-cpp-dev). Install them, or "
                      "build the library alone: -DYOKE_PROGRAMS=OFF.")
endif()
yoke_add_subfolders()
