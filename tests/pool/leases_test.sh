#!/usr/bin/env bash
# Usage: leases_test.sh YOKE CASES. `yoke run --gpus` on two servers, whose three GPUs have 512 MiB each.
# shellcheck source=tests/pool/pool.sh
source "$(dirname "$0")/pool.sh"

CUDA_DOUBLE_DEVICES=2 serve_double a --metrics 0 --grace 3600
a=$address
serve_double b --metrics 0 --grace 3600 --pool-only
b=$address b_server=$server
export YOKE_SERVERS=$a,$b

expect 0 '^Double a0;name' "$yoke" run --gpus 1 -- "${names[@]}"
expect 0 '^Double a0;Double a1;Double b0;name' "$yoke" run --gpus 3 -- "${names[@]}"
expect 0 passed "$yoke" run --gpu-memory 64M -- "$cases/runtime_cases" memory_limit 64
expect 125 '^yoke: the pool cannot give 4 GPUs: it has 3$' "$yoke" run --gpus 4 -- true
expect 125 '^yoke: the pool cannot give 1 GPU with 1.0 GiB: it has 0' "$yoke" run --gpu-memory 1G -- true
expect 125 'cannot give 3 GPUs: it has 2$' "$yoke" run --server "$a" --server "$a" --gpus 3 -- true
expect 125 "^yoke: $b: .*add --gpus N" "$yoke" run -- true
expect 125 'gpu-memory 8 is not a size' "$yoke" run --gpu-memory 8 -- true
expect 125 'wait needs --gpus' "$yoke" run --wait 5 -- true

# The least loaded that fit.
hold one --gpu-memory 400M && says one '^Double a0;'
hold two --gpu-memory 200M && says two '^Double a1;'
hold three --gpu-memory 100M && says three '^Double b0;'
expect 0 '^Double a1;Double b0;name' "$yoke" run --gpus 2 --gpu-memory 100M -- "${names[@]}"
expect 0 passed "$yoke" run --gpus 2 --gpu-memory 300M -- "$cases/runtime_cases" copies_between_devices
expect 125 'gave up waiting for 1 GPU after 1 s' "$yoke" run --gpus 1 --wait 1 -- true

# A small wish does not pass a large one, but moves up when that one is killed.
hold large --gpus 3 && says large 'waiting for 3 GPUs'
hold small --gpu-memory 10M && says small 'waiting for 1 GPU with 10.0 MiB'
expect 0 "gpu0 +$a +Double a0 .* 400.0 MiB +512.0 MiB.*$a: 2 waiting in line" "$yoke" devices --server "$a"
end large KILL
# The server that first learns of it gives its least loaded GPU.
says small 'Double (a1|b0);'

# Killed holders free their GPUs, long before the grace period is over.
hold all --gpus 3 && says all 'waiting for 3 GPUs'
for each in one two three small; do end $each KILL; done
says all 'Double a0;Double a1;Double b0;'

# Many that want GPUs of both servers, named in either order. No two may have one GPU at once.
crowd=()
for each in {1..8}; do
  # shellcheck disable=SC2016
  YOKE_SERVERS=$( ((each % 2)) && echo "$a,$b" || echo "$b,$a") timeout 300 "$yoke" run --gpus $((1 + each % 3)) -- sh -c \
    'mine=$("$0" "$1" | grep -o "[ab][01]") && mkdir $mine && sleep 0.1 && rmdir $mine' "${names[@]}" 2>>crowd.log &
  crowd+=($!)
done
eventually has_metric b 'yoke_waiting 8'
end all
for each in "${crowd[@]}"; do wait "$each" || fail "one of the crowd gave status $?"; done
eventually has_metric a 'yoke_leases 0'

# A server that drains finishes its leases, and the pool goes on without it.
mkfifo go
# shellcheck disable=SC2016
"$yoke" run --server "$b" --gpus 1 -- sh -c 'read -r _ <go; "$0" "$1"' "${names[@]}" >last.log 2>&1 &
eventually has_metric b 'yoke_leases 1'
kill -TERM "$b_server"
eventually has_metric b 'yoke_draining 1'
expect 0 "^yoke: going on without $b: the server is shutting down.Double a0;" "$yoke" run --gpus 1 -- "${names[@]}"
echo >go
says last 'Double b0;'
wait "$b_server"
expect 125 "cannot give 3 GPUs: it has 2; $b: cannot connect" "$yoke" run --gpus 3 -- true
expect 0 "gpu1 +$a .*"$'\n'"$b: cannot connect" "$yoke" devices --pool

# A holder whose machine is gone, so that nobody tells the server. One seat makes the second wait.
serve_double c --grace 1 --max-clients 1
export YOKE_SERVERS=$address
hold lost --gpu-memory 10M && says lost 'Double c0;'
hold heir --gpu-memory 10M && says heir 'waiting'
mapfile -t family < <(pgrep -P "${runs[lost]}")
kill -KILL "${family[@]}" "${runs[lost]}"
says heir 'Double c0;'
end heir
