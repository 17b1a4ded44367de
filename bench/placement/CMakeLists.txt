# The placement benchmark. It gives each contender its own timings, and so sees the library's private headers.
add_library(yoke_placement_suites OBJECT changes.cpp contender.cpp decisions.cpp energy.cpp grid.cpp main.cpp)
target_include_directories(yoke_placement_suites PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(yoke_placement_suites PUBLIC CLI11::CLI11 fmt::fmt yoke::yoke)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
yoke_warnings(yoke_placement_suites)

yoke_program(yoke-placement cases.cpp)
target_link_libraries(yoke-placement PRIVATE yoke_placement_suites)
