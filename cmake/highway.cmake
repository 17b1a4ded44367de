# Defines yoke_highway: Highway and its vqsort, from the system or else fetched and linked into libyoke.
add_library(yoke_highway INTERFACE)

find_package(hwy 1.0.3 CONFIG QUIET)
if(TARGET hwy::hwy_contrib)
  target_link_libraries(yoke_highway INTERFACE hwy::hwy hwy::hwy_contrib)
  return()
endif()

# A function, so that the settings for Highway's build stay out of Yoke's.
function(yoke_fetch_highway)
  message(STATUS "Yoke: fetching Highway, as no version from 1.0.3 on is installed (libhwy-dev)")
  include(FetchContent)
  # SOURCE_SUBDIR names no folder, so that Highway can be added below without its install rules.
  FetchContent_Declare(highway
    GIT_REPOSITORY https://github.com/google/highway.git
    GIT_TAG 457c891775a7397bdb0376bb1031e6e027af1c48  # 1.2.0
    SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(highway)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(BUILD_TESTING OFF)
  set(HWY_FORCE_STATIC_LIBS ON)
  set(HWY_ENABLE_EXAMPLES OFF)
  set(HWY_ENABLE_INSTALL OFF)
  set(HWY_ENABLE_TESTS OFF)
  add_subdirectory(${highway_SOURCE_DIR} ${highway_BINARY_DIR} EXCLUDE_FROM_ALL)
  target_include_directories(yoke_highway SYSTEM INTERFACE ${highway_SOURCE_DIR})
endfunction()

if(NOT TARGET hwy_contrib)
  yoke_fetch_highway()
endif()
target_link_libraries(yoke_highway INTERFACE hwy hwy_contrib)
target_link_options(yoke_highway INTERFACE "LINKER:--exclude-libs,libhwy.a:libhwy_contrib.a")
