# For a project that uses Yoke: its functions and Yoke's templates are compiled with its own flags.
if(NOT (CMAKE_BUILD_TYPE OR CMAKE_CONFIGURATION_TYPES OR CMAKE_CXX_FLAGS MATCHES "-O" OR yoke_FIND_QUIETLY))
  message(STATUS "Yoke: with no build type your loops are not optimised; add -DCMAKE_BUILD_TYPE=Release")
endif()
