# yoke-scatter. All but main() is a library, so that tests can link it.
add_library(yoke_scattering STATIC
  commands.cpp study/study.cpp
  optics/material_file.cpp optics/mie.cpp optics/particles.cpp optics/radio.cpp
  results/files.cpp results/report.cpp results/run.cpp
  scene/media.cpp scene/prepare.cpp scene/scene.cpp
  transport/engine.cpp transport/kernel.cpp)
target_include_directories(yoke_scattering PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(yoke_scattering PUBLIC yoke::mpi yoke_apps_common
  PRIVATE $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
yoke_warnings(yoke_scattering)

# Without contraction every device rounds alike. The other two change no value, and let the loops vectorise.
set(exact -ffp-contract=off,-fno-math-errno,-fno-trapping-math)
string(REPLACE "," ";" exact_list ${exact})
target_compile_options(yoke_scattering PUBLIC
  "$<$<COMPILE_LANGUAGE:CXX>:${exact_list}>" "$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false;-Xcompiler=${exact}>")

# Optimising these would only slow the build.
set_source_files_properties(main.cpp commands.cpp study/study.cpp results/report.cpp scene/scene.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(optics/material_file.cpp results/files.cpp scene/media.cpp
  PROPERTIES COMPILE_OPTIONS -O1)

if(YOKE_CUDA)
  set_source_files_properties(transport/kernel.cpp PROPERTIES LANGUAGE CUDA)
  target_sources(yoke_scattering PRIVATE study/strategies.cu)
  target_compile_definitions(yoke_scattering PRIVATE SCATTER_HAS_CUDA)
  target_link_libraries(yoke_scattering PRIVATE CUDA::cudart)
endif()

add_executable(yoke_scatter main.cpp)
target_link_libraries(yoke_scatter PRIVATE yoke_scattering yoke_help)
yoke_warnings(yoke_scatter)
yoke_install_program(yoke_scatter)
yoke_install_help(yoke_scatter)
if(YOKE_INSTALL)
  install(DIRECTORY scenes DESTINATION ${CMAKE_INSTALL_DATADIR}/yoke)
endif()
