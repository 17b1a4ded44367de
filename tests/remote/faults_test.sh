#!/usr/bin/env bash
# Usage: faults_test.sh YOKE CASES [FAULT...]. Clients, kernels, connections and servers that fail.
# shellcheck source=tests/remote/servers.sh
source "$(dirname "$0")/servers.sh"

# start NAME CASE [NUMBER]: starts a case, and waits until it is ready. Sets `client` to the process id of
# `yoke run`. The case's input ends when the file NAME.end appears.
start() {
  "$yoke" run --server "$address" --key-file "$key" --patience "${patience:-70}" -- \
    "$cases/runtime_cases" "${@:2}" >"$1.log" 2>&1 \
    < <(until [[ -e $1.end || ! -d $scratch ]]; do sleep 0.05; done) &
  client=$!
  eventually grep -qsx ready "$1.log"
}

# finish_case NAME PID: the case must pass once its input ends.
finish_case() {
  touch "$1.end"
  wait "$2" || fail "$1 gave status $?"
}

# held NAME CONDITION: compares the MiB that all workers of a server hold, as in `held a '< 4'`.
held() {
  local output
  output=$(LD_LIBRARY_PATH=$cases/double CUDA_DOUBLE_LEDGER=$1.ledger "$cases/driver_cases" mebibytes_held)
  local comparison="${output%%$'\n'*} $2"
  ((comparison))
}

expect_launches() {
  local ran
  ran=$(grep -cx chain "$1.launches") || true
  ((ran == $2)) || fail "$ran launches ran, not $2"
}

# The grace period is far longer than the test waits: `yoke run` reports a dead program at once.
killed_client() {
  serve_double k --grace 600
  start bystander work_until_input_ends
  local bystander=$client name
  for name in hold_memory hold_memory_in_a_wait; do
    start $name $name 200
    held k '>= 200' || fail "$name holds too little"
    kill -KILL "$(pgrep -P "$client" runtime_cases)"
    eventually held k '< 200'
  done
  finish_case bystander "$bystander"
  eventually held k '== 0'
}

# Here `yoke run` dies and takes the program with it. Its helper process tells the server.
killed_run() {
  serve_double l --grace 600
  start lost hold_memory 200
  kill -KILL "$client"
  eventually held l '== 0'
}

idle_client() {
  serve_double i
  start idle free_memory_and_idle 200
  eventually held i '<= 4'
  finish_case idle "$client"
}

faulting_kernel() {
  serve_double f
  start neighbour work_until_input_ends
  expect_case '' -- fault_holding_memory 200
  eventually held f '< 200'
  expect_case '' -- launch_forms
  finish_case neighbour "$client"
}

late_refusal() {
  CUDA_DOUBLE_REFUSE=50 serve_double r
  expect_case 'aunch' -- late_refusal
  expect_launches r 49
}

early_exit() {
  serve_double e
  expect_case '' -- exit_with_calls_unsent 20000
  expect_launches e 20000
}

# The patience must also cover the worker's start.
lost_server() {
  serve_double s
  patience=5 start orphan work_until_an_error
  pkill -KILL -P "$server"
  kill -KILL "$server" 2>/dev/null || true
  eventually grep -q 'passed\|FAILED' orphan.log
  finish_case orphan "$client"
  grep -qF "$address" orphan.log || fail "no message names the server"
}

# The traffic is many times what the cuts need, so all of them happen.
cut_connections() {
  serve_double c
  "$cases/relay_tool" cut "${address#*:}" 300 10000 >relay.log &
  local between=$!
  eventually grep -qs : relay.log
  address=$(head -n 1 relay.log)
  expect_case '' -- mixed_traffic 600
  expect_launches c 6000
  kill "$between"
  eventually grep -q cuts relay.log
  grep -qx '300 cuts' relay.log || fail "too few cuts"
}

(($#)) || set -- killed_client killed_run idle_client faulting_kernel late_refusal early_exit lost_server \
  cut_connections
for fault; do
  echo "$fault"
  "$fault"
done
