# What the programs need. It is found here, so that the library never needs it.
find_package(CLI11 2 CONFIG QUIET)
find_package(fmt 8 CONFIG QUIET)
find_package(nlohmann_json 3 CONFIG QUIET)
if(NOT (CLI11_FOUND AND fmt_FOUND AND nlohmann_json_FOUND))
  message(FATAL_ERROR "The yoke command needs CLI11, fmt and nlohmann-json (libcli11-dev, libfmt-dev and "
                      "nlohmann-json3-dev). Install them, or build the library alone: -DYOKE_PROGRAMS=OFF.")
endif()
