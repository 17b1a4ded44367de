# The link between a client and its worker. It goes into libraries that other people's programs load, so it
# needs nothing of Yoke's and exports nothing.
find_package(OpenSSL 3 QUIET)
if(NOT OpenSSL_FOUND)
  message(FATAL_ERROR "Remote GPUs need OpenSSL 3 (libssl-dev). Install it, or build the library alone: "
                      "-DYOKE_PROGRAMS=OFF.")
endif()
find_package(Threads REQUIRED)

file(GLOB protocol CONFIGURE_DEPENDS ../api/*.* protocol.hpp)
add_custom_command(OUTPUT protocol_hash.hpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${protocol}" -DOUTPUT=protocol_hash.hpp
    -P ${CMAKE_CURRENT_SOURCE_DIR}/protocol_hash.cmake
  DEPENDS ${protocol} protocol_hash.cmake VERBATIM)

add_custom_target(yoke_protocol_hash DEPENDS protocol_hash.hpp)
if(NOT TARGET yoke_generated)
  add_custom_target(yoke_generated)
endif()
add_dependencies(yoke_generated yoke_protocol_hash)

add_library(yoke_wire STATIC
  address.cpp key.cpp pair.cpp server.cpp session.cpp stream.cpp stream_keeper.cpp system.cpp tls.cpp
  ucx_link.cpp ucx_pipe.cpp)

# Only UCX's headers are needed: the library is loaded when an interface is named.
option(YOKE_UCX "Let large copies go over UCX, if its headers are found" ON)
find_path(YOKE_UCX_INCLUDE ucp/api/ucp.h)
if(YOKE_UCX AND YOKE_UCX_INCLUDE)
  set_source_files_properties(ucx_pipe.cpp PROPERTIES COMPILE_DEFINITIONS YOKE_HAS_UCX)
  target_include_directories(yoke_wire SYSTEM PRIVATE ${YOKE_UCX_INCLUDE})
  set_target_properties(yoke_wire PROPERTIES YOKE_HAS_UCX ON)
endif()
add_dependencies(yoke_wire yoke_protocol_hash)
set_target_properties(yoke_wire PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_features(yoke_wire PUBLIC cxx_std_20)
target_include_directories(yoke_wire
  PUBLIC ${PROJECT_SOURCE_DIR}/remote PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${OPENSSL_INCLUDE_DIR})
yoke_warnings(yoke_wire)

# A preloaded library takes a hidden copy of OpenSSL. The system's would displace a newer one that the program
# ships, and the program could shut it down while calls are in flight. Executables use the system's, and so get
# its security updates.
set(system_openssl ${OPENSSL_SSL_LIBRARY} ${OPENSSL_CRYPTO_LIBRARY})
cmake_path(GET OPENSSL_SSL_LIBRARY PARENT_PATH folder)
if(EXISTS ${folder}/libssl.a AND EXISTS ${folder}/libcrypto.a)
  set(hidden_openssl ${folder}/libssl.a ${folder}/libcrypto.a -Wl,--exclude-libs=libssl.a:libcrypto.a)
else()
  set(hidden_openssl ${system_openssl})
endif()
set(is_library $<STREQUAL:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY>)
target_link_libraries(yoke_wire PUBLIC Threads::Threads
  INTERFACE "$<${is_library}:${hidden_openssl}>" "$<$<NOT:${is_library}>:${system_openssl}>" ${CMAKE_DL_LIBS})
