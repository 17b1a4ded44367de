#!/usr/bin/env bash
# Usage: ucx_test.sh YOKE CASES. A CUDA program's copies over UCX.
# shellcheck source=tests/pool/pool.sh
source "$(dirname "$0")/pool.sh"
copies=("$cases/runtime_cases" pinned_upload_reads_an_earlier_download)

for interface in lo shm; do
  serve_double $interface --ucx $interface --user "$(id -un)"
  export YOKE_SERVERS=$address
  for name in copies_of_every_size "${copies[1]}"; do
    expect 0 ': [1-9][0-9]{6,} bytes went over UCX' "$yoke" run --ucx $interface --stats -- "${copies[0]}" "$name"
    [[ $output == *passed* && $output != *failed* ]] || fail "$output"
  done
done
expect 0 'the rates are those of UCX' "$yoke" devices --pool --ucx shm

# The loader lists each library that is tried.
YOKE_UCX=shm expect 0 'libucp' "$yoke" run -- env LD_DEBUG=libs "${copies[@]}"
YOKE_UCX=shm expect 0 passed "$yoke" run --ucx none -- env LD_DEBUG=libs "${copies[@]}"
[[ $output != *libucp* ]] || fail 'UCX was loaded unasked'

serve_double plain
expect 0 'has no interface for UCX; copies go over TLS.*passed' "$yoke" run --server "$address" --ucx lo -- "${copies[@]}"
expect 125 '^yoke: cannot use UCX on no-such0: UCX has no such interface' "$yoke" run --ucx no-such0 -- true
expect 125 '^yoke: cannot use UCX on all: name one' "$yoke" run --ucx all -- true
expect 1 '^yoke: cannot use UCX on no-such0' "$yoke" serve --listen 127.0.0.1:0 --key-file "$key" --ucx no-such0
