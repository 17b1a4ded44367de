# The yoke command.

# What `yoke devices` prints. Each other subcommand's work is a library in its own folder.
add_library(yoke_devices STATIC devices.cpp)
target_include_directories(yoke_devices PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(yoke_devices PUBLIC yoke::yoke yoke_support)
yoke_warnings(yoke_devices)

add_executable(yoke_cli main.cpp
  commands/compare.cpp commands/devices.cpp commands/effort.cpp commands/meter.cpp commands/remote.cpp
  commands/tune.cpp)
set_target_properties(yoke_cli PROPERTIES OUTPUT_NAME yoke)
target_link_libraries(yoke_cli PRIVATE
  yoke_compare yoke_devices yoke_effort yoke_help yoke_meter_cli yoke_remote_cli yoke_tune)
# Optimising the parsing of arguments would only slow the build.
target_compile_options(yoke_cli PRIVATE -O0)
yoke_warnings(yoke_cli)
yoke_install_program(yoke_cli)
yoke_install_help(yoke_cli)

yoke_add_subfolders()
