#!/usr/bin/env bash
# Usage: devices_test.sh YOKE CASES. Several GPUs and servers, the choice among them, and limits on memory.
# shellcheck source=tests/remote/servers.sh
source "$(dirname "$0")/servers.sh"
unset CUDA_VISIBLE_DEVICES

serve_double b
second=(--server "$address")
CUDA_DOUBLE_DEVICES=2 serve_double a

# expect_devices VISIBLE NAMES
expect_devices() { CUDA_VISIBLE_DEVICES=$1 expect_case "^$2;name_devices" "${second[@]}" -- name_devices; }
expect_case '^Double a0;Double a1;Double b0;name_devices' "${second[@]}" -- name_devices
expect_devices 2,0 'Double b0;Double a0'
expect_devices 1,7,0 'Double a1'
expect_devices GPU-6200 'Double b0'
expect_devices '' cudaErrorNoDevice
expect_devices -1 cudaErrorNoDevice

for pair in 0,1 0,2 2,1; do
  CUDA_VISIBLE_DEVICES=$pair expect_case '' "${second[@]}" -- copies_between_devices
done

# All of a small Arm board's 39-bit address space is 512 GiB.
(
  ulimit -v $((400 << 20))
  CUDA_VISIBLE_DEVICES=0,2 expect_case '' "${second[@]}" -- copies_between_devices
)

serve_double c --gpu-memory 64M
expect_case '' -- memory_limit 64
