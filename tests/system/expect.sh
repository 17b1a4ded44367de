# shellcheck shell=bash
# For tests that are shell scripts: stops at the first failure, and works in a fresh folder with a space in
# its name.
set -euo pipefail

scratch=$(mktemp -d -t 'yoke test.XXXXXX')
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# expect STATUS PATTERN COMMAND...: the command must exit with STATUS, and its output match the regular
# expression.
expect() {
  local output status=0
  output=$("${@:3}" 2>&1) || status=$?
  if [[ $status != "$1" || ! $output =~ $2 ]]; then
    printf '%s\nexpected status %s and /%s/, but got %s and:\n%s\n' "${*:3}" "$1" "$2" "$status" "$output"
    exit 1
  fi
}
