#!/usr/bin/env bash
# Usage: settings_test.sh YOKE CASES. Servers and keys from the command line, the environment and a file.
# shellcheck source=tests/pool/pool.sh
source "$(dirname "$0")/pool.sh"

serve_double a
a=$address
serve_double b
b=$address
run=("$yoke" run -- "${names[@]}")

expect 125 '^yoke: no server is named: give --server, set YOKE_SERVERS' "${run[@]}"
YOKE_SERVERS=" $b, $a " expect 0 '^Double b0;Double a0;name' "${run[@]}"
YOKE_SERVERS="$a $b" YOKE_GPUS=1 expect 0 '^Double a0;name' "${run[@]}"
YOKE_SERVERS=$a YOKE_GPUS=0 expect 125 'given no GPU' "${run[@]}"
YOKE_SERVERS=$a YOKE_GPUS=2x expect 125 'YOKE_GPUS must be a whole number' "${run[@]}"
YOKE_SERVERS="$a;$b" expect 125 '^yoke: YOKE_SERVERS: .* is not HOST' "${run[@]}"
YOKE_SERVERS=$a expect 0 '^Double b0;name' "$yoke" run --server "$b" -- "${names[@]}"
YOKE_SERVERS=$a YOKE_KEY=$(<"$key") expect 125 'both set' "${run[@]}"

unset YOKE_KEY_FILE YOKE_CONFIG
YOKE_SERVERS=$a YOKE_KEY=$(<"$key") expect 0 '^Double a0;name' "${run[@]}"
YOKE_SERVERS=$a YOKE_KEY=$(<"$key") expect 1 '^$' "$yoke" run -- printenv YOKE_KEY
YOKE_SERVERS=$a YOKE_KEY=$key expect 125 "^yoke: YOKE_KEY is not a key.*YOKE_KEY_FILE$" "${run[@]}"

# As Notepad saves it, with a key that is named from the file's folder.
mkdir -p config/yoke
printf '\xEF\xBB\xBFversion = 1\r\nservers = ["%s", "%s"]\r\nkey_file = "../../keys/key"\r\n' "$b" "$a" >config/yoke/remote.toml
expect 0 '^Double b0;Double a0;name' "${run[@]}"
expect 0 "gpu0 +$b .*gpu1 +$a " "$yoke" devices --pool
YOKE_SERVERS=$a expect 0 '^Double a0;name' "${run[@]}"

# refuses PATTERN TEXT
refuses() {
  echo "$2" >other.toml
  expect 125 "^yoke: other.toml:1: $1" "$yoke" run --config other.toml -- true
}
refuses '.*server.*servers' 'server = "box"'
refuses 'servers.* is not HOST' 'servers = ["box:port"]'
refuses '.*version' 'version = 2'
YOKE_CONFIG=missing.toml expect 125 'missing.toml: No such file' "${run[@]}"
