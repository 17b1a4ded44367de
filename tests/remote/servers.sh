# shellcheck shell=bash
# For scripts whose arguments start with YOKE CASES: the yoke command, and the folder of the test programs.
# Starts servers on loopback, and stops them when the script ends.
set -euo pipefail

yoke=$(realpath "$1")
cases=$(realpath "$2")
programs=("$cases"/{runtime,linked,driver}_cases)
shift 2

# Workers may run as another user, and may write only under /tmp.
scratch=$(mktemp -d /tmp/yoke-remote.XXXXXX)
chmod 711 "$scratch"
cd "$scratch"
mkdir keys
key=$scratch/keys/key
servers=0
finish() {
  exec 2>/dev/null
  jobs -rp | xargs -r kill -KILL || true
  wait
  rm -rf "$scratch"
}
trap finish EXIT

fail() {
  printf 'FAILED: %s\n' "$@"
  tail -n 15 ./*.log 2>/dev/null
  exit 1
}

# eventually COMMAND...: tries for a minute.
eventually() {
  local end=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < end)) || fail "never came true: $*"
    sleep 0.02
  done
}

# serve NAME [OPTION...]: starts a server, and sets `address` and `server`, its process id.
serve() {
  "$yoke" serve --listen 127.0.0.1:0 --key-file "$key" --code-cache "$scratch/cache" "${@:2}" >"$1.log" 2>&1 &
  # shellcheck disable=SC2034
  server=$!
  servers=$((servers + 1))
  eventually grep -qs -- '--server ' "$1.log"
  address=$(sed -n 's/.*--server \([^ ]*\).*/\1/p' "$1.log")
}

# serve_double NAME [OPTION...]: the same, on the double. Its launches are listed in NAME.launches. It looks
# for maths libraries in `libraries` first, if that is set.
serve_double() {
  install -m 666 /dev/null "$1.ledger"
  install -m 666 /dev/null "$1.launches"
  LD_LIBRARY_PATH=${libraries:+$libraries:}$cases/double CUDA_DOUBLE_NAME=$1 \
    CUDA_DOUBLE_LEDGER=$scratch/$1.ledger CUDA_DOUBLE_LOG=$scratch/$1.launches serve "$@"
}

# remotely [OPTION...] -- PROGRAM...: runs it against `address`.
remotely() {
  timeout -k 1 "${limit:-120}" "$yoke" run --server "$address" --key-file "$key" "$@"
}

# expect_case PATTERN [OPTION...] -- CASE [NUMBER]: a case of the first program must pass through Yoke, and
# what it prints, which is left in `output`, match the regular expression.
expect_case() {
  local pattern=$1 options=()
  shift
  while [[ $1 != -- ]]; do options+=("$1") && shift; done
  shift
  output=$(remotely "${options[@]}" -- "${programs[0]}" "$@" 2>&1) || fail "$* gave status $?" "$output"
  [[ $output == *"$1 passed"* && $output =~ $pattern ]] || fail "$* did not print /$pattern/" "$output"
}

# said_once TEXT: `output` has one line from Yoke, with that in it.
said_once() { [[ $(grep -c '^yoke' <<<"$output") == 1 && $output == *"$1"* ]] || fail "not once: $1" "$output"; }

# Sets `trips` to the round trips of a run, from the last row of its statistics.
count_trips() {
  expect_case 'total +[0-9,]+ +[0-9,]+' --stats -- "$@"
  trips=$(awk '$1 == "total" { gsub(",", "", $3); print $3 }' <<<"$output")
}

# expect_trips CASE EACH: 300 more turns of the case take EACH round trips a turn. The slack is for the first
# run's sending the device code, and for reserves being refilled.
expect_trips() {
  count_trips "$1" 10
  local few=$trips
  count_trips "$1" 310
  local extra=$((trips - few - 300 * $2))
  ((extra >= -3 && extra <= 3)) || fail "$1 took $few round trips for 10 turns and $trips for 310" "$output"
}

# each_case FUNCTION JOBS KINDS [NAME...]: calls `FUNCTION PROGRAM CASE KIND` for the cases of those kinds, or
# those of them that are named, JOBS at a time. Shows the output of those that fail, and fails if any does.
each_case() {
  local program kind name running=() total=0
  for program in "${programs[@]}"; do
    for kind in $3; do
      LD_LIBRARY_PATH=${listing_libraries:-${LD_LIBRARY_PATH-}} "$program" --list "$kind" >names
      while read -r name; do
        (($# == 3)) || [[ " ${*:4} " == *" $name "* ]] || continue
        until (($(jobs -rp | wc -l) < $2 + servers)); do sleep 0.01; done
        ("$1" "$program" "$name" "$kind" >"$name.out" 2>&1 </dev/null || mv "$name.out" "$name.failed") &
        running+=($!)
        total=$((total + 1))
      done <names
    done
  done
  ((total > 0)) || fail "there is no such case"
  wait "${running[@]}"
  shopt -s nullglob
  local failures=(*.failed)
  ((${#failures[@]} == 0)) || tail -v -n 12 "${failures[@]}"
  echo "$((total - ${#failures[@]})) of $total cases passed"
  ((${#failures[@]} == 0))
}
