#!/usr/bin/env bash
# Usage: cases_test.sh YOKE CASES [NAME...]. The self-checking cases, through Yoke to the double.
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/remote/servers.sh
source "$here/servers.sh"

one_case() {
  remotely -- "$1" "$2" | tee "$2.printed" || { echo "status $?" && return 1; }
  grep -qx "$2 passed" "$2.printed" && { [[ ! -f $here/$2.txt ]] || diff "$here/$2.txt" "$2.printed"; }
}

LD_LIBRARY_PATH=$cases/double "$cases/driver_cases" driver_virtual_memory || fail "the double itself"

serve_double a
listing_libraries=$cases/double
each_case one_case 2 "anywhere remote" "$@" || fail "some cases"
