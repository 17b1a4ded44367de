#!/usr/bin/env bash
# Usage: libraries_test.sh YOKE CASES. The maths libraries, with no GPU.
# shellcheck source=tests/remote/servers.sh
source "$(dirname "$0")/servers.sh"
programs=("$cases/library_cases")

# The real libraries do this much with the double for a driver.
serve_double real
"${programs[0]}" libraries_on_the_host >native || fail "natively" "$(<native)"
expect_case '' -- libraries_on_the_host
diff native - <<<"$output" || fail "the libraries' own answers differ through Yoke"

# An empty file hides the machine's cuFFT.
mkdir hidden
touch hidden/libcufft.so.12
chmod -R a+rX hidden
libraries=$scratch/hidden:$cases/double/libraries serve_double a
expect_case '' -- libraries_on_the_double
[[ $output != *yoke* ]] || fail "Yoke had something to say" "$output"
expect_trips repeat_products 0
expect_trips repeat_host_results 1

output=$(remotely -- "${programs[0]}" repeat_that_fails 2>&1) || true
[[ $output == *'every later call failed'* ]] || fail "a repeat failed unseen" "$output"
said_once cublasSgemm

expect_case '' -- server_lacks_cufft
said_once cuFFT
expect_case '' -- unsupported_library_function
said_once 'cublasSetLoggerCallback is not supported'

status=0
output=$(remotely -- "${programs[0]}" with_nccl 0 2>&1) || status=$?
if ((status == 77)); then
  echo "NCCL is not installed"
else
  [[ $status == 0 && $output != *yoke* ]] || fail "loading NCCL did harm" "$output"
  expect_case '' -- with_nccl 2
  shopt -s nocasematch
  said_once nccl
fi
