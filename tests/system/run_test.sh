#!/usr/bin/env bash
# Usage: run_test.sh SOURCE. scripts/run, from another folder and without CUDA.
# shellcheck source=tests/system/expect.sh
source "$(dirname "$0")/expect.sh"
run=$1/scripts/run
# Unoptimised, since this is not a test of the library.
export YOKE_BUILD_ROOT=$PWD YOKE_CMAKE_ARGS='-DYOKE_CUDA=OFF -DCMAKE_BUILD_TYPE=None'
YOKE_CMAKE_ARGS+=" -DCMAKE_PROJECT_yoke_INCLUDE=tests/system/precompiled.cmake"

expect 1 'no file absent.cpp' "$run" absent.cpp
expect 1 'frequent.cpp genome.txt' "$run" genome.txt

echo 'constexpr int status = 3;' >status.hpp
cat >'my program.cpp' <<'END'
#include <iostream>
#include <yoke/runtime.hpp>
#include "status.hpp"
int main(int argc, char** argv) {
  std::cout << yoke::devices()[0].id << ' ' << argc << ' ' << argv[1] << ' ' << std::cin.rdbuf();
  return status;
}
END
expect 3 'cpu 3 two words input$' "$run" 'my program.cpp' 'two words' --help <<<input

echo 'int main() { return undeclared; }' >broken.cpp
expect 1 'broken.cpp:1.*undeclared.*could not build' "$run" broken.cpp
touch kernel.cu
expect 1 'nvcc' "$run" kernel.cu

touch before
expect 3 '^cpu 2 x input$' "$run" 'my program.cpp' x <<<input
expect 0 '^$' find build-run -name '*.o' -newer before
echo 'constexpr int status = 4;' >status.hpp
expect 4 '^cpu 2 x input$' "$run" 'my program.cpp' x <<<input
