# shellcheck shell=bash
# What the tests of pools share, beyond servers.sh.
# shellcheck source=tests/remote/servers.sh
source "$(dirname "${BASH_SOURCE[0]}")/../remote/servers.sh"
unset CUDA_VISIBLE_DEVICES YOKE_SERVERS YOKE_KEY YOKE_GPUS YOKE_UCX
export YOKE_KEY_FILE=$key YOKE_CONFIG=/dev/null XDG_CONFIG_HOME=$scratch/config
# shellcheck disable=SC2034
names=("$cases/runtime_cases" name_devices)
declare -A runs

# expect STATUS PATTERN COMMAND...
expect() {
  local status=0
  output=$(timeout -k 1 120 "${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $output =~ $2 ]] || fail "${*:3}" "gave $status, not $1 and /$2/:" "$output"
}

# hold NAME [OPTION...]: starts a program that lists its GPUs in NAME.log and keeps them. runs[NAME] is its id.
hold() {
  # shellcheck disable=SC2016
  "$yoke" run "${@:2}" -- sh -c '"$0" "$1" && exec sleep 600' "${names[@]}" >"$1.log" 2>&1 &
  runs[$1]=$!
}

# says NAME PATTERN: waits for it in NAME.log.
says() { eventually grep -qsE -- "$2" "$1.log"; }

# end NAME [SIGNAL]
end() {
  kill "-${2:-TERM}" "${runs[$1]}"
  wait "${runs[$1]}" 2>/dev/null || true
}

# fetch PORT PATH: prints the body of an HTTP reply.
fetch() {
  exec 9<>"/dev/tcp/127.0.0.1/$1"
  printf 'GET %s HTTP/1.1\r\nHost: box\r\n\r\n' "$2" >&9
  sed '1,/^\r$/d' <&9
  exec 9<&-
}

metrics_port() { sed -n 's|.*http://127.0.0.1:\([0-9]*\)/metrics|\1|p' "$1.log"; }

# has_metric SERVER LINE
has_metric() {
  local all
  all=$(fetch "$(metrics_port "$1")" /metrics)
  grep -qxF -- "$2" <<<"$all"
}
