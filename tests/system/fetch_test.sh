#!/usr/bin/env bash
# Usage: fetch_test.sh SOURCE [CMAKE_ARGS...]. FetchContent from a git URL, in a project with no build type.
# shellcheck source=tests/system/expect.sh
source "$(dirname "$0")/expect.sh"

# A repository of the files as they are now, committed or not.
git init -q -b main yoke
cp -r "$1"/{CMakeLists.txt,LICENSE,cmake,docs,include,src} yoke
git -C yoke add .
git -C yoke -c user.name=test -c user.email=test@example.org -c commit.gpgsign=false commit -q -m Copy

expect 0 'BUILD_TYPE=Release' cmake -S "$1/tests/system/consumer" -B build -DYOKE_URL="file://$PWD/yoke" -DYOKE_CUDA=OFF \
  -DCMAKE_BUILD_TYPE= -DCMAKE_CXX_FLAGS= -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
  -DCMAKE_PROJECT_yoke_INCLUDE="$1/tests/system/precompiled.cmake" "${@:2}"
expect 0 ' -O3 ' grep '"command".*settings\.cpp' build/compile_commands.json
expect 1 '^$' grep '"command".* -O.*app\.cpp' build/compile_commands.json
expect 0 '' cmake --build build
expect 0 '^1 4 9 sum to 14$' build/app
