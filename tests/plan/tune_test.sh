#!/usr/bin/env bash
# Usage: tune_test.sh YOKE. `yoke tune`, with so little time that it stops at small sizes.
# shellcheck source=tests/system/expect.sh
source "$(dirname "$0")/../system/expect.sh"
yoke=$1
export HOME=$PWD/home XDG_CACHE_HOME=$PWD/cache YOKE_SYSFS=$PWD/sys
unset YOKE_PROFILE
mkdir sys

expect 1 'no measurements of this machine' "$yoke" tune --show
expect 0 'all cores from.*lower_bound.*power was not measured.*YOKE_WATTS.*cache/yoke/profile-' \
  "$yoke" tune --seconds 0.3 --html page.html
expect 0 '^24$' grep -c '^' <(grep -o '<svg' page.html)
expect 1 '^$' grep -E '<script|(src|href)=' page.html
"$yoke" tune --show --json >stored.json
YOKE_PROFILE=none "$yoke" tune --quick --seconds 0.1 --json >quick.json
expect 0 '^24 9$' python3 - stored.json quick.json <<'END'
import json, sys
found = [json.load(open(name))["calibrations"][0]["kernels"] for name in sys.argv[1:]]
assert all(kernel["samples"][0]["seconds"]["alone"] > 0 for kernels in found for kernel in kernels)
print(*map(len, found))
END

echo 'my notes' >notes.txt
expect 1 'notes.txt: the file there is not a profile' env YOKE_PROFILE=notes.txt "$yoke" tune
expect 0 '^my notes$' cat notes.txt
expect 1 'Not a directory; set YOKE_PROFILE' env XDG_CACHE_HOME="$PWD/notes.txt" "$yoke" tune
expect 1 'no/page.html' "$yoke" tune --html no/page.html
expect 1 'names the profile itself' env YOKE_PROFILE=p.json "$yoke" tune --html ./p.json
for seconds in 0 nan; do expect 2 '--seconds' "$yoke" tune --seconds $seconds; done
