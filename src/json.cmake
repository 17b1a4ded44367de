# Defines yoke_json: nlohmann's headers, from the system or else fetched. Only libyoke's own build sees them.
add_library(yoke_json INTERFACE)

find_package(nlohmann_json 3.11 CONFIG QUIET)
if(nlohmann_json_FOUND)
  target_link_libraries(yoke_json INTERFACE nlohmann_json::nlohmann_json)
  return()
endif()

message(STATUS "Yoke: fetching nlohmann-json, as no version from 3.11 on is installed (nlohmann-json3-dev)")
include(FetchContent)
# SOURCE_SUBDIR names no folder, so that none of its targets or install rules are added.
FetchContent_Declare(yoke_nlohmann_json
  GIT_REPOSITORY https://github.com/nlohmann/json.git
  GIT_TAG 9cca280a4d0ccf0c08f47a99aa71d1b0e52f8d03  # 3.11.3
  SOURCE_SUBDIR none)
FetchContent_MakeAvailable(yoke_nlohmann_json)
target_include_directories(yoke_json SYSTEM INTERFACE ${yoke_nlohmann_json_SOURCE_DIR}/include)
