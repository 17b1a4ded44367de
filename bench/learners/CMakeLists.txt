# The study of learners. dlib is used here alone.
find_package(dlib 19.24 CONFIG QUIET)
if(NOT dlib_FOUND OR NOT TARGET yoke_tune)
  message(WARNING "yoke-learners is left out: it needs dlib (libdlib-dev) and the yoke command")
  return()
endif()

add_executable(yoke-learners learners.cpp main.cpp study.cpp)
target_link_libraries(yoke-learners PRIVATE yoke_tune dlib::dlib)
target_compile_options(yoke-learners PRIVATE -O1)
yoke_warnings(yoke-learners)
