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
