# Tests of the link, the server and their commands, with no CUDA.
if(NOT YOKE_PROGRAMS)
  return()
endif()

add_library(yoke_relay STATIC relay.cpp)
target_include_directories(yoke_relay PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(yoke_relay PUBLIC yoke_wire)
yoke_warnings(yoke_relay)

add_executable(yoke-relay relay_main.cpp)
target_link_libraries(yoke-relay PRIVATE yoke_relay)
yoke_warnings(yoke-relay)

add_library(yoke_exercise STATIC exercise.cpp)
target_link_libraries(yoke_exercise PUBLIC yoke_wire)
yoke_warnings(yoke_exercise)

add_executable(wire_exercise exercise_main.cpp)
target_link_libraries(wire_exercise PRIVATE yoke_exercise yoke_server)
yoke_warnings(wire_exercise)

find_package(GTest REQUIRED CONFIG)
find_package(OpenSSL 3 REQUIRED)
add_executable(wire_test link_test.cpp pool_test.cpp server_test.cpp ucx_test.cpp)
target_link_libraries(wire_test PRIVATE
  yoke_exercise yoke_relay yoke_server yoke_support OpenSSL::SSL GTest::gtest_main)
target_compile_definitions(wire_test PRIVATE
  YOKE_TEST_COMMAND="$<TARGET_FILE:yoke_cli>" YOKE_TEST_WORKER="$<TARGET_FILE:wire_exercise>")
# Optimising these would only slow the build.
target_compile_options(wire_test PRIVATE -O0)
yoke_warnings(wire_test)
add_dependencies(wire_test yoke_cli wire_exercise)
include(GoogleTest)
gtest_discover_tests(wire_test TEST_PREFIX wire. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)

add_library(wire_driver MODULE driver.cpp)
if(YOKE_CUDA)
  add_executable(wire_static_runtime static_runtime.cpp)
  target_link_libraries(wire_static_runtime PRIVATE CUDA::cudart_static -s)
  set(static_program $<TARGET_FILE:wire_static_runtime>)
endif()
add_test(NAME wire.commands COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/commands_test.sh
  $<TARGET_FILE:yoke_cli> $<TARGET_FILE:wire_exercise> $<TARGET_FILE:wire_driver> ${static_program})

# The decoders once more, with sanitizers. As one file they compile faster.
foreach(source
    remote/wire/address remote/wire/key remote/wire/server remote/wire/session remote/wire/stream
    remote/wire/stream_keeper remote/wire/system remote/wire/tls remote/wire/ucx_link remote/wire/ucx_pipe
    remote/server/control remote/server/metrics remote/server/pool remote/server/spawn remote/server/supervisor
    remote/server/surveyor remote/server/workers cli/remote/cuda_runtime_check)
  string(APPEND decoders "#include \"${PROJECT_SOURCE_DIR}/${source}.cpp\"\n")
endforeach()
file(CONFIGURE OUTPUT decoders.cpp CONTENT "${decoders}")
add_library(wire_decoders OBJECT ${CMAKE_CURRENT_BINARY_DIR}/decoders.cpp)
set_target_properties(wire_decoders PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(wire_decoders PUBLIC ${PROJECT_SOURCE_DIR}/cli PRIVATE ${PROJECT_BINARY_DIR}/remote/wire)
set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(wire_decoders PUBLIC -O0 ${sanitize})
target_link_libraries(wire_decoders PUBLIC yoke_wire ${sanitize})
add_dependencies(wire_decoders yoke_protocol_hash)

add_executable(wire_fuzz fuzz.cpp)
target_link_libraries(wire_fuzz PRIVATE wire_decoders)
yoke_warnings(wire_fuzz)
add_test(NAME wire.fuzz COMMAND wire_fuzz)
set_tests_properties(wire.commands wire.fuzz PROPERTIES TIMEOUT 600)
