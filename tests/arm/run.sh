#!/usr/bin/env bash
# Usage: run.sh NATIVE ARM SYSROOT PART [CASE...]
# Runs what the build folder ARM has under qemu, against servers and results from the build folder NATIVE.
# PART is one of the last five functions below.
set -euo pipefail

tests=$(realpath "$(dirname "$0")/..")
native=$(realpath "$1")
arm=$(realpath "$2")
export QEMU_LD_PREFIX YOKE_PROFILE=none
QEMU_LD_PREFIX=$(realpath "$3")
shift 3

# Folders that look like the native build's to the scripts of tests/remote. Workers may run as another user.
stage=$(mktemp -d /tmp/yoke-arm.XXXXXX)
trap 'rm -rf "$stage"' EXIT
chmod 755 "$stage"
export YOKE_ARM_QEMU=$stage/qemu YOKE_ARM_BUILD=$stage/arm YOKE_ARM_NATIVE=$stage/native
export YOKE_REMOTE_LIBRARIES=$arm/remote/lib
mkdir "$stage"/{qemu,arm,native,cases}
ln -s "$native"/tests/remote/{double,relay_tool,linked_cases} "$stage/cases"
cp "$native/tests/remote/kernels.fatbin" "$arm/tests/arm"

# emulate ARM_PROGRAM NATIVE_PROGRAM
emulate() {
  local name=${1##*/}
  ln -s "$1" "$stage/arm/$name"
  ln -s "$2" "$stage/native/$name"
  ln -s "$(command -v qemu-aarch64)" "$stage/qemu/$name"
  cp "$native/tests/arm/arm_emulate" "$stage/cases/$name"
}
for name in {runtime,driver}_cases; do emulate "$arm/tests/arm/$name" "$native/tests/remote/$name"; done
emulate "$arm/cli/yoke" "$native/cli/yoke"

# board ADDRESS_BITS PAGE_KIB. qemu 7 keeps a record for each page that is reserved, so fewer bits are quicker,
# and the terabyte that a client takes with 48 is too much.
board() {
  echo "With $1-bit addresses and $2 KiB pages:"
  export QEMU_RESERVED_VA=$((1 << $1)) YOKE_ARM_PRELOAD=
  (($2 == 4)) || YOKE_ARM_PRELOAD=$arm/tests/arm/libarm_large_pages.so
}

# remote SCRIPT [CASE...]
remote() { "$tests/remote/$1_test.sh" "${yoke:-$stage/cases/yoke}" "$stage/cases" "${@:2}"; }

# Those that depend most on the processor, its addresses and its pages.
telling_cases=(launch_arguments symbols registered_memory driver_entry_points)

# same_output PROGRAM
same_output() {
  "$native/tests/arm/$1" >"$stage/expected"
  qemu-aarch64 "$arm/tests/arm/$1" | diff "$stage/expected" -
  echo "$1: $(wc -l <"$stage/expected") results have the same bits"
}

# With this machine's `yoke run`.
few_cases() {
  local yoke=$native/cli/yoke
  board 37 64
  (($#)) || set -- "${telling_cases[@]}"
  remote cases "$@"
}

all_cases() {
  board 39 4
  remote cases "${telling_cases[@]}"
  board 37 64
  remote cases
}

# Two servers need more addresses than one.
scripts() {
  board 38 64
  for script in devices faults round_trips; do
    echo "$script"
    remote $script
  done
}

sum_kernel() { same_output arm_sum_kernel; }

results() {
  OMP_NUM_THREADS=1 same_output arm_results
  OMP_NUM_THREADS=3 same_output arm_results
}

"$@"
