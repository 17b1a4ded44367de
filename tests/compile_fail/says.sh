#!/usr/bin/env bash
# Usage: says.sh COMPILER... FILE. Each "// says: TEXT" of FILE is in a failed assertion; quoted source does
# not count.
set -euo pipefail
errors=$("$@" 2>&1 | grep -E 'error: static.assert') || true
status=0
while read -r text; do
  [[ $errors == *"$text"* ]] || { echo "no error says: $text" && status=1; }
done < <(sed -n 's|^ *// says: ||p' "${@: -1}")
exit $status
