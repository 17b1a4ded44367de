#!/usr/bin/env bash
# Usage: install_test.sh BUILD [CMAKE_ARGS...]. An installed tree still works after it is moved.
consumer=$(dirname "$0")/consumer
# shellcheck source=tests/system/expect.sh
source "$(dirname "$0")/expect.sh"

expect 0 '' cmake --install "$1" --prefix "$PWD/first"
mv first moved
# Only systemd's unit, which can have no relative path, names where it was installed.
expect 1 '^$' grep -rIlF --exclude=yoke.service -e "$1" -e "$PWD/first" moved

expect 0 $'\ncpu ' moved/bin/yoke devices
expect 0 '' ls moved/share/{man/man1/yoke{,-run,-heat,-scatter}.1,bash-completion/completions/yoke,zsh/site-functions/_yoke}
for program in moved/bin/*; do
  env -u LD_LIBRARY_PATH ldd "$program" >libraries
  expect 1 '^$' grep 'not found' libraries
  expect 1 '^$' grep -vF "$PWD/moved" < <(grep libyoke libraries)
done
if [[ $* == *-DWITH_CUDA=ON* ]]; then
  expect 0 "libcudart[^ ]* => $PWD/moved" env -u LD_LIBRARY_PATH ldd "$(find moved -name libyoke.so)"
fi

expect 0 'BUILD_TYPE=Release' cmake -S "$consumer" -B build -DCMAKE_BUILD_TYPE= -DCMAKE_CXX_FLAGS= \
  -DCMAKE_PREFIX_PATH="$PWD/moved" "${@:2}"
expect 0 '' cmake --build build
expect 0 '^1 4 9 sum to 14$' build/app
if [[ $* == *-DWITH_CUDA=ON* ]]; then
  # Without the loader's cache, as on a machine where ldconfig was never told of the toolkit.
  loader=$(ldd build/cuda_app | grep -o '/[^ ]*/ld-linux[^ ]*')
  expect 0 '^9 .*/libcudart\.so' env -u LD_LIBRARY_PATH "$loader" --inhibit-cache build/cuda_app
fi
