#!/usr/bin/env bash
# Usage: command_test.sh YOKE VERSION. The yoke command as a user meets it.
# shellcheck source=tests/system/expect.sh
source "$(dirname "$0")/expect.sh"
yoke=$1

expect 0 "^yoke $2\$" "$yoke" --version
expect 0 'devices.*YOKE_DEVICES' "$yoke" --help
expect 0 'devices.*YOKE_DEVICES' "$yoke"
expect 0 '--json' "$yoke" devices --help
expect 2 'devics.*--help' "$yoke" devics
expect 2 '--jsn.*--help' "$yoke" devices --jsn

expect 0 $'^Device +Name.*\ncpu .*\ngpu' "$yoke" devices
expect 0 '^\{.*"id": "cpu".*"kind": "gpu".*\}$' "$yoke" devices --json
# shellcheck disable=SC2016
expect 1 'cannot write' sh -c '"$0" devices >/dev/full' "$yoke"
# shellcheck disable=SC2016
expect 1 'cannot write' sh -c '"$0" --help >/dev/full' "$yoke"

expect 1 '^yoke: .*YOKE_DEVICES="tpu".*cpu, gpu, gpu0' env YOKE_DEVICES=tpu "$yoke" devices
expect 1 '^yoke: .*YOKE_GPU_MEMORY="lots".*512M' env YOKE_GPU_MEMORY=lots "$yoke" devices --json
expect 1 '^yoke: .*YOKE_VECTOR="mmx".*avx2' env YOKE_VECTOR=mmx "$yoke" devices
expect 1 '^yoke: .*YOKE_CHECK="2"' env YOKE_CHECK=2 "$yoke" devices
expect 0 '^yoke ' env YOKE_DEVICES=tpu "$yoke" --version

# The CPU comes first, so its cores are the first in the output.
cores() {
  env "$@" "$yoke" devices --json 2>/dev/null |
    awk -F '[:,] *' '/"cores"/ && !seen++ { print $2 }'
}
unset "${!OMP_@}"
all=$(cores OMP_PROC_BIND=false)
expect 0 '^1$' cores OMP_NUM_THREADS=1,4
expect 0 '^1$' cores OMP_THREAD_LIMIT=1
expect 0 '^1$' cores taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')"
expect 0 "^$all\$" cores OMP_NUM_THREADS=100000
expect 0 "^$all\$" cores OMP_PROC_BIND=true
expect 0 "^$all\$" cores OMP_PLACES=threads
