# The worker once more, with sanitizers. As one file it compiles faster.
set(remote ${PROJECT_SOURCE_DIR}/remote)
set(generated ${PROJECT_BINARY_DIR}/remote/api/generated)
file(GLOB sources CONFIGURE_DEPENDS ${remote}/api/*.cpp ${remote}/worker/*.cpp)
foreach(source ${sources} ${generated}/signatures.cpp ${generated}/thunks.cpp)
  string(APPEND includes "#include \"${source}\"\n")
endforeach()
file(CONFIGURE OUTPUT worker.cpp CONTENT "${includes}")

# A client may put any number in one of CUDA's C enumerations, which is harmless without -fstrict-enums.
set(sanitize -fsanitize=address,undefined -fno-sanitize=enum -fno-sanitize-recover=all)
add_library(sanitized_worker OBJECT ${CMAKE_CURRENT_BINARY_DIR}/worker.cpp)
set_target_properties(sanitized_worker PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(sanitized_worker PUBLIC -O0 -g1 ${sanitize} PRIVATE -w)
# Only the maths libraries' tables and calls come from the ordinary worker.
target_link_libraries(sanitized_worker PUBLIC yoke_worker_calls yoke_wire yoke_api_headers ${sanitize})
add_dependencies(sanitized_worker yoke_generated_calls)

add_executable(remote_fuzz parts.cpp sessions.cpp)
target_link_libraries(remote_fuzz PRIVATE sanitized_worker)
add_dependencies(remote_fuzz yoke_cuda_double)
yoke_warnings(remote_fuzz)

foreach(name
    arguments_are_checked code_cache_gives_only_what_was_asked_for free_list_fits_best_and_joins
    images_are_measured_within_their_bytes patches_stay_inside_their_memory twins_merge_both_ends_writes
    visible_devices_follow_cudas_rules worker_survives_any_calls)
  add_test(NAME remote.${name} COMMAND remote_fuzz ${name})
  set_tests_properties(remote.${name} PROPERTIES
    ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:yoke_cuda_double> TIMEOUT 600)
endforeach()
