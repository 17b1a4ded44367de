# What the programs share: tables, charts, pages, files, TOML and child processes. It does not use the library.
add_library(yoke_support STATIC format.cpp table.cpp)
# Headers are included as "support/NAME.hpp".
target_include_directories(yoke_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_features(yoke_support PUBLIC cxx_std_20)
target_link_libraries(yoke_support PUBLIC fmt::fmt)
set_target_properties(yoke_support PROPERTIES POSITION_INDEPENDENT_CODE ON)
yoke_warnings(yoke_support)
