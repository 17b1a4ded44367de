# The yoke command.

# Apart from main(), so that tests can link it.
add_library(yoke_commands STATIC devices.cpp)
target_include_directories(yoke_commands PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(yoke_commands PUBLIC yoke::yoke yoke_support nlohmann_json::nlohmann_json)
yoke_warnings(yoke_commands)

add_executable(yoke_cli main.cpp)
set_target_properties(yoke_cli PROPERTIES OUTPUT_NAME yoke)
target_link_libraries(yoke_cli PRIVATE yoke_commands yoke_help)
target_compile_options(yoke_cli PRIVATE -O0)
yoke_warnings(yoke_cli)
yoke_install_program(yoke_cli)
yoke_install_help(yoke_cli)

# Adds commands/<name>.cpp to the command, with the libraries that do its work.
function(yoke_subcommand name)
  add_library(yoke_${name}_command OBJECT ${PROJECT_SOURCE_DIR}/cli/commands/${name}.cpp)
  target_link_libraries(yoke_${name}_command PUBLIC yoke_commands CLI11::CLI11 ${ARGN})
  # Optimising the parsing of arguments would only slow the build.
  target_compile_options(yoke_${name}_command PRIVATE -O0)
  yoke_warnings(yoke_${name}_command)
  target_link_libraries(yoke_cli PRIVATE yoke_${name}_command)
endfunction()

yoke_subcommand(devices)
yoke_add_subfolders()
