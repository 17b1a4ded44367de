#!/usr/bin/env bash
# Usage: refusals_test.sh YOKE CASES. What cannot work fails from the call, and says why once.
# shellcheck source=tests/remote/servers.sh
source "$(dirname "$0")/servers.sh"

serve_double a
expect_case '' -- unsupported_function
said_once 'cudaDestroyExternalMemory is not supported'

output=$(remotely -- sh -c "$cases/static_runtime" 2>&1) || fail "the static runtime gave status $?" "$output"
[[ $output == *'3 calls failed'* ]] || fail "the static runtime's calls did not all fail" "$output"
said_once '-cudart shared'

programs=("$cases/own_library_cases")
expect_case '' -- vector_outlives_a_use_during_capture
