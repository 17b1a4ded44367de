# The yoke command. Its dependencies are found here, so that the library never needs them.
find_package(CLI11 2 CONFIG QUIET)
find_package(fmt 8 CONFIG QUIET)
find_package(nlohmann_json 3 CONFIG QUIET)
if(NOT (CLI11_FOUND AND fmt_FOUND AND nlohmann_json_FOUND))
  message(FATAL_ERROR "The yoke command needs CLI11, fmt and nlohmann-json (libcli11-dev, libfmt-dev and "
                      "nlohmann-json3-dev). Install them, or build the library alone: -DYOKE_PROGRAMS=OFF.")
endif()

# Apart from main(), so that tests can link it.
add_library(yoke_commands STATIC devices.cpp table.cpp)
target_include_directories(yoke_commands PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(yoke_commands PUBLIC yoke::yoke fmt::fmt-header-only nlohmann_json::nlohmann_json)
yoke_warnings(yoke_commands)

add_executable(yoke_cli main.cpp)
set_target_properties(yoke_cli PROPERTIES OUTPUT_NAME yoke)
target_compile_definitions(yoke_cli PRIVATE YOKE_VERSION="${PROJECT_VERSION}")
target_link_libraries(yoke_cli PRIVATE yoke_commands CLI11::CLI11)
yoke_warnings(yoke_cli)
yoke_install_program(yoke_cli)
