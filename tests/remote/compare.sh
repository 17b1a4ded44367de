#!/usr/bin/env bash
# Usage: tests/remote/compare.sh YOKE CASES [NAME...]
# On a machine with a GPU, runs the cases natively and through Yoke. Both must pass, and print the same.
# YOKE is the command, and CASES the build's folder tests/remote. JOBS cases run at a time (8), each for at most
# LIMIT seconds (30). Without a GPU the status is 77.
# shellcheck source=tests/remote/servers.sh
source "$(dirname "$0")/servers.sh"
limit=${LIMIT:-30}
programs+=("$cases/own_library_cases")
[[ ! -e $cases/library_cases ]] || programs+=("$cases/library_cases")

if ! "$cases/runtime_cases" device_properties; then
  [[ ${YOKE_TEST_REQUIRE_GPU-} != 1 ]] || fail "there is no GPU"
  exit 77
fi

# record FILE COMMAND...: Yoke's own messages are shown, and not compared.
record() {
  local status=0
  "${@:2}" >"$1" 2>"$1.errors" || status=$?
  grep '^yoke' "$1.errors"
  grep -v '^yoke' "$1.errors" >>"$1"
  echo "status $status" >>"$1"
}

one_case() {
  record "$2.remote" remotely -- "$1" "$2"
  if [[ $3 != remote ]]; then
    record "$2.native" timeout -k 1 "$limit" "$1" "$2"
    diff "$2.native" "$2.remote" || return 1
  fi
  cat "$2.remote"
  grep -qx "$2 passed" "$2.remote" && grep -qx 'status 0' "$2.remote"
}

serve first
status=0
each_case one_case "${JOBS:-8}" "anywhere on_gpu remote" "$@" || status=1
if (($# == 0)); then
  # One card behind two servers is two devices.
  first=$address
  CUDA_VISIBLE_DEVICES=0 serve second --gpu-memory 256M
  (expect_case '' --server "$first" -- copies_between_devices) || status=1
  (expect_case '' -- memory_limit 256) || status=1
  echo "A program of Yoke's own library:"
  YOKE_TEST_REQUIRE_GPU=1 YOKE_PROFILE=none address=$first \
    remotely -- "$cases/../yoke_host_tests" --gtest_brief=1 --gtest_filter='*gpu*' || status=1
fi
((status == 0))
