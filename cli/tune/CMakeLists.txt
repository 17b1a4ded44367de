# `yoke tune`. It fills in the library's own model, and so sees the library's private headers.
add_library(yoke_tune STATIC findings.cpp fit.cpp kernels.cpp measure.cpp timing.cpp tune.cpp)
if(YOKE_CUDA)
  set_source_files_properties(kernels.cpp PROPERTIES LANGUAGE CUDA)
endif()
set_source_files_properties(findings.cpp measure.cpp tune.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(kernels.cpp timing.cpp PROPERTIES COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CXX>:-O2>)
target_include_directories(yoke_tune PUBLIC ${PROJECT_SOURCE_DIR}/cli ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(yoke_tune PUBLIC yoke::yoke yoke_support)
yoke_warnings(yoke_tune)

yoke_subcommand(tune yoke_tune)
