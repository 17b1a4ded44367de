#!/usr/bin/env bash
# Usage: commands_test.sh YOKE EXERCISE DRIVER [STATIC_PROGRAM]. yoke serve, run and devices as a user meets them.
# shellcheck source=tests/system/expect.sh
source "$(dirname "$0")/../system/expect.sh"
yoke=$1 exercise=$2
servers=()
trap 'kill -INT "${servers[@]}" 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT

mkdir libraries driver
for name in libcuda.so.1 libcudart.so.13; do cp "$3" libraries/$name; done
cp "$3" driver/libcuda.so.1
export YOKE_WORKER=$exercise YOKE_REMOTE_LIBRARIES=$scratch/libraries XDG_CONFIG_HOME=$scratch/config

# await PATTERN FILE
await() {
  for _ in {1..1200}; do
    if grep -qs -- "$1" "$2"; then return; fi
    sleep 0.05
  done
  echo "no /$1/ in $2:" && cat "$2" && exit 1
}

# serve LOG [OPTION...]: sets $address.
serve() {
  LD_LIBRARY_PATH=$scratch/driver "$yoke" serve --listen 127.0.0.1:0 --code-cache cache "${@:2}" >"$1" 2>&1 &
  servers+=($!)
  await PROGRAM "$1"
  address=$(grep -om1 '127.0.0.1:[0-9]*' "$1")
}

serve first.log --grace 3600 --max-clients 2
first=$address key=config/yoke/server.key
expect 0 '^600 65$' stat -c '%a %s' $key
expect 0 '^[0-9a-f]{64}$' cat $key
serve second.log --max-clients 1 --grace 4
second=$address
expect 0 'The key is in' cat second.log
run=("$yoke" run --server "$first" --key-file "$key")

# The printed line works as it stands.
line=$(grep '^  yoke run' first.log)
expect 0 '^[0-9]+$' env PATH="$(dirname "$yoke"):$PATH" sh -c "${line/PROGRAM/\"\$0\" workers}" "$exercise"
expect 0 $'^[0-9]+\n[0-9]+$' "${run[@]}" --server "$second" -- "$exercise" forks
expect 0 '^[0-9]+$' "$yoke" run --server "$first" --key-file <(tr a-f A-F <$key) -- "$exercise" workers
expect 1 'yoke run --server' "$exercise" workers

# What passes through.
expect 7 '^$' "${run[@]}" -- sh -c 'exit 7'
expect 0 '^in$' "${run[@]}" -- cat <<<in
expect 0 '^<\[a,b\]><--><--stats><><serve>$' "${run[@]}" -- printf '<%s>' '[a,b]' -- --stats '' serve
expect 0 $'^1\n1,0\n/.*$' env CUDA_VISIBLE_DEVICES=1,0 "${run[@]}" --stats -- \
  printenv YOKE_REMOTE_STATS CUDA_VISIBLE_DEVICES TRITON_LIBCUDA_PATH
expect 0 'libraries/libcudart.so.13' "${run[@]}" -- cat /proc/self/maps
# shellcheck disable=SC2016
expect 0 '^got it$' "${run[@]}" -- sh -c 'trap "echo got it; exit" TERM; kill $PPID; while :; do sleep 0.05; done'

# A killed process loses its worker long before the grace period is over, even while the run goes on.
expect 137 '^[0-9]+$' "${run[@]}" -- "$exercise" killed
# shellcheck disable=SC2016
expect 0 'Killed|^$' timeout 60 "${run[@]}" -- sh -c \
  '"$0" killed >worker; until grep -q "worker $(cat worker),.*the program ended" first.log; do sleep 0.05; done' \
  "$exercise"

# Its own failures are one line, and status 125.
printf '%064d\n' 0 >other.key
expect 125 "^yoke: $first: wrong key\$" "$yoke" run --server "$first" --key-file other.key -- touch started
expect 125 '^yoke: cannot read the key file none: No such' "$yoke" run --server "$first" --key-file none -- true
expect 125 'there is no key.*--key-file' env XDG_CONFIG_HOME="$PWD/empty" "$yoke" run --server "$first" -- true
expect 125 '^yoke: first.log is not a key of 64' "$yoke" run --server "$first" --key-file first.log -- true
expect 125 '^yoke: "box:port" is not HOST' "$yoke" run --server box:port -- true
expect 125 '^yoke: .*no-such-program' "${run[@]}" -- no-such-program
expect 125 '--stat is not an option' "${run[@]}" --stat -- true
expect 125 'no server is named: give --server' "$yoke" run -- true
expect 125 'PROGRAM is required' "${run[@]}"

"$yoke" run --server "$second" -- "$exercise" stays >stays.log &
staying=$!
await . stays.log
expect 125 "^yoke: $second: the server is full: it has 1 of 1 clients\$" "${run[@]}" --server "$second" -- true
expect 0 $'^Device +Server +Name +Clients +Free +Reserved +Memory +Round trip +Upload +Download\n'\
"gpu0 +$second +Test GPU 0 +1 of 1 +1.0 GiB +0 B +4.0 GiB .*s .*B/s .*B/s.*gpu3 +$first +Test GPU 1 +0 of 2" \
  "$yoke" devices --server "$second" --server "$first"
expect 0 '"clients": 1,.*"round_trip": [0-9].*"id": "gpu1".*"free_memory": 1073741824' \
  "$yoke" devices --server "$second" --key-file $key --json
# A stopped program keeps its worker past the grace period, and loses it when `yoke run` is killed.
read -r worker program <<<"$(xargs <stays.log)"
kill -STOP "$program" $staying
sleep 6
expect 1 '^$' grep "worker $worker," second.log
kill -KILL $staying
await "worker $worker,.*the program ended" second.log

kill -TERM "${servers[1]}"
wait "${servers[1]}"
expect 125 "^yoke: $second: cannot connect: Connection refused; .*--listen" "$yoke" run --server "$second" -- touch started
expect 1 "^yoke: $second: cannot connect" "$yoke" devices --server "$second"
if (($# > 3)); then
  expect 125 '^yoke: .*statically.*-cudart shared' "$yoke" run --server "$second" -- "$4"
fi
expect 125 'Connection refused' "$yoke" run --server "$second" -- "$yoke"
expect 1 '^$' test -e started

# Without a GPU the server goes on, and says so. An empty file hides any real driver.
expect 1 '^$' grep 'no GPU' first.log
: >driver/none && mv driver/none driver/libcuda.so.1
serve third.log
await 'no GPU on this server: it has no NVIDIA driver.*Install' third.log

expect 1 "^yoke: cannot listen on $first: Address already in use" "$yoke" serve --listen "$first"
expect 1 '^yoke: --gpu-memory lots is not a size' "$yoke" serve --gpu-memory lots
expect 2 'max-clients' "$yoke" serve --max-clients 0
chmod 644 other.key
expect 1 'chmod 600' "$yoke" serve --listen 127.0.0.1:0 --key-file other.key
expect 1 'cannot make the key file .*Not a directory; .*--key-file' \
  "$yoke" serve --listen 127.0.0.1:0 --key-file other.key/folder/key
