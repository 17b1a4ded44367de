# --help, man pages and shell completion, all from a program's CLI11 description.
add_library(yoke_help STATIC completion.cpp help.cpp text.cpp)
target_link_libraries(yoke_help PUBLIC yoke_support CLI11::CLI11)
target_compile_definitions(yoke_help PRIVATE YOKE_VERSION="${PROJECT_VERSION}")
# Optimising these would only slow the build.
target_compile_options(yoke_help PRIVATE -O0)
yoke_warnings(yoke_help)
