# One library under the names of three. A process finds it through LD_LIBRARY_PATH, in this build folder.
find_package(Threads REQUIRED)

add_library(yoke_cuda_double SHARED copies.cpp devices.cpp launches.cpp memory.cpp streams.cpp)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(yoke_cuda_double PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LINK_DEPENDS ${exports})
target_compile_features(yoke_cuda_double PRIVATE cxx_std_20)
target_compile_options(yoke_cuda_double PRIVATE -O1)
target_include_directories(yoke_cuda_double PRIVATE ${PROJECT_SOURCE_DIR}/remote)
target_include_directories(yoke_cuda_double SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_options(yoke_cuda_double PRIVATE LINKER:-Bsymbolic,-z,nodelete,--version-script=${exports})
target_link_libraries(yoke_cuda_double PRIVATE Threads::Threads)
yoke_warnings(yoke_cuda_double)

foreach(name libcudart.so.13 libnvidia-ml.so.1)
  file(CREATE_LINK libcuda.so.1 ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
endforeach()
