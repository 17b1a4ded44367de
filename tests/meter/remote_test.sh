#!/usr/bin/env bash
# Usage: remote_test.sh YOKE CASES
# shellcheck disable=SC2016
# shellcheck source=tests/remote/servers.sh
source "$(dirname "$0")/../remote/servers.sh"

serve_double far
output=$("$yoke" meter --server "$address" --key-file "$key" -- sh -c 'echo "on $YOKE_REMOTE_SERVERS"' 2>&1) ||
  fail "yoke meter gave status $?" "$output"
pattern="on $address.*gpu0 +[0-9.]+ .?J.*Double f0.*those of $address"
[[ $output =~ $pattern ]] || fail "there is no reading of the server's GPU" "$output"
