# The library: whatever is not a template. Shared, so that its dependencies stay its own.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/highway.cmake)
include(json.cmake)

file(GLOB sources CONFIGURE_DEPENDS
  cpu/*.cpp execute/*.cpp memory/*.cpp meter/*.cpp plan/*.cpp report/*.cpp system/*.cpp *.cpp)
if(YOKE_CUDA)
  file(GLOB gpu_sources CONFIGURE_DEPENDS cuda/*.cpp cuda/*.cu)
else()
  set(gpu_sources no_cuda/no_cuda.cpp)
endif()
add_library(yoke SHARED ${sources} ${gpu_sources})
add_library(yoke::yoke ALIAS yoke)
set_target_properties(yoke PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(yoke PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(yoke PRIVATE OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS} yoke_highway yoke_json)
target_compile_options(yoke PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off -fno-semantic-interposition>)
# Without this, g++ copies Highway's look-up tables to the stack at each use. Its AddressSanitizer would then take
# the one copy for a local that has ended.
set_source_files_properties(cpu/vector_kernels.cpp PROPERTIES
  COMPILE_OPTIONS "-fmerge-all-constants;$<$<CXX_COMPILER_ID:GNU>:-fno-sanitize-address-use-after-scope>")
# Keeps nlohmann's functions out of the library's symbols, where they could meet a program's own.
set_source_files_properties(plan/profile.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fvisibility-inlines-hidden")
yoke_warnings(yoke)
include(${PROJECT_SOURCE_DIR}/cmake/usage.cmake)
add_subdirectory(mpi)
