# yoke-heat. All but main() is a library, so that tests can link it.
set(kernels solve/cycle.cpp solve/field.cpp solve/levels.cpp solve/multigrid.cpp solve/plain.cpp)
set(plumbing
  problem/problem.cpp problem/tea_file.cpp results/checkpoint.cpp results/fields.cpp run.cpp
  solve/balance.cpp solve/simulation.cpp solve/solver.cpp)
add_library(yoke_conduction STATIC ${kernels} ${plumbing})
target_include_directories(yoke_conduction PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(yoke_conduction PUBLIC yoke::mpi yoke_apps_common)
yoke_warnings(yoke_conduction)

# This changes no value, and lets loops with a choice in them vectorise.
target_compile_options(yoke_conduction PRIVATE
  $<$<COMPILE_LANGUAGE:CXX>:-fno-trapping-math> $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-trapping-math>)
# Clang would leave a stencil's helpers out of its vector loop.
target_compile_options(yoke_conduction PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-mllvm;-inline-threshold=2000>")
# More would only slow the build.
set_source_files_properties(${plumbing} PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
if(YOKE_CUDA)
  set_source_files_properties(${kernels} PROPERTIES LANGUAGE CUDA)
endif()

add_executable(yoke_heat main.cpp)
target_link_libraries(yoke_heat PRIVATE yoke_conduction yoke_help)
yoke_warnings(yoke_heat)
yoke_install_program(yoke_heat)
yoke_install_help(yoke_heat)
