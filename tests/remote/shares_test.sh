#!/usr/bin/env bash
# Usage: shares_test.sh YOKE CASES. A program that is given a part of a server takes and meters only that.
# shellcheck source=tests/remote/servers.sh
source "$(dirname "$0")/servers.sh"
unset CUDA_VISIBLE_DEVICES

# The processes of one lease share its 64 MiB, and one that dies gives its part back.
cat >together.sh <<'END'
set -e
coproc { exec "$1" hold_memory 40; }
read -r _ <&"${COPROC[0]}"
"$1" memory_limit 24
kill -KILL "$COPROC_PID"
until "$1" memory_limit 64; do sleep 0.05; done
END
together() { output=$(remotely "$@" -- bash together.sh "${programs[0]}" 2>&1) || fail "with $*" "$output"; }

serve_double a --gpu-memory 64M
together --gpus 1
CUDA_DOUBLE_DEVICES=2 CUDA_VISIBLE_DEVICES=1 serve_double b
together --gpu-memory 64M

# NVML lists both of that server's GPUs.
output=$(remotely -- "$yoke" meter -- true 2>&1) || fail "the meter gave status $?" "$output"
[[ $output == *gpu0*'Double b1'* && $output != *gpu1* ]] || fail "the meter counts other GPUs" "$output"
