# A user's project. It takes Yoke from the git URL YOKE_URL, or else from find_package; WITH_CUDA adds a .cu
# program.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
if(WITH_CUDA)
  enable_language(CUDA)
endif()

if(YOKE_URL)
  include(FetchContent)
  FetchContent_Declare(yoke GIT_REPOSITORY ${YOKE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(yoke)
else()
  find_package(yoke 0.1 REQUIRED)
endif()

add_executable(app app.cpp)
target_link_libraries(app PRIVATE yoke::yoke)
if(WITH_CUDA)
  add_executable(cuda_app cuda_app.cu)
  target_link_libraries(cuda_app PRIVATE yoke::yoke)
endif()
