# Build options.
option(YOKE_PROGRAMS "Build the yoke command and the examples" ${PROJECT_IS_TOP_LEVEL})
option(YOKE_INSTALL "Add Yoke's files to the install step" ON)
option(YOKE_BENCHMARKS "Build the benchmark" OFF)
option(YOKE_WERROR "Treat warnings as errors" OFF)
set(YOKE_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO for wherever nvcc works")
set_property(CACHE YOKE_CUDA PROPERTY STRINGS AUTO ON OFF)
