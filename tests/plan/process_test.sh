#!/usr/bin/env bash
# Usage: process_test.sh PROGRAM [PROFILER]. What a whole process stores and reports.
# shellcheck source=tests/system/expect.sh
source "$(dirname "$0")/../system/expect.sh"
program=$1
expect 0 '^none$' printenv YOKE_PROFILE
export HOME=$PWD/home YOKE_DEVICES=cpu
unset XDG_CACHE_HOME YOKE_PROFILE YOKE_WATTS
mkdir home
sum='^sum 16800$'

# Only a program that has worked for a while stores anything, and none of its names or paths.
expect 0 "$sum" env YOKE_PROFILE=none "$program" fastest
expect 0 '^$' ls -A home
expect 0 "$sum" "$program" fastest
stored=(home/.cache/yoke/profile-*.json)
expect 0 '"sites":\[\[[0-9]+,' cat "${stored[@]}"
expect 1 '^$' grep -e program -e for_each -e "$PWD" "${stored[@]}"

# The next run predicts from what this one stored: here, a time that no call could have taken.
python3 - "${stored[0]}" <<'END'
import json, sys
profile = json.load(open(sys.argv[1]))
for site in profile["machines"][0]["sites"]:
    site[4] = [[route, -1, 0, 1000, 0, 0] for route in ("alone", "together")]
json.dump(profile, open(sys.argv[1], "w"))
END
cp "${stored[0]}" slow.json
expect 0 'for_each +6 .* [0-9]{3,} s ' env YOKE_EXPLAIN=1 "$program" least_energy
# Another count of cores is another machine, and a rebuilt program has other call sites.
cp "$program" rebuilt
YOKE_EXPLAIN=1 YOKE_PROFILE=slow.json ./rebuilt least_energy &>rebuilt.txt
expect 0 'for_each +6 ' cat rebuilt.txt
expect 1 '^$' grep -E ' [0-9]{3,} s ' rebuilt.txt
if ! grep -q ', 1 cores' slow.json; then
  expect 0 "$sum" env OMP_NUM_THREADS=1 "$program" fastest
  expect 0 'profile-.*profile-' ls home/.cache/yoke
fi

head -c 60 slow.json >cut.json
echo 'my notes' >notes.txt
for profile in cut.json notes.txt home no/such/folder /dev/null; do
  expect 0 "$sum" env YOKE_PROFILE=$profile "$program" fastest
done
expect 0 '"version":1' cat cut.json
expect 0 '^my notes$' cat notes.txt

export YOKE_PROFILE=none
# A first call runs in pieces while a GPU may yet take it, and gives the same bits.
expect 0 '^$' env -u YOKE_DEVICES OMP_NUM_THREADS=2 "$program" sampled
expect 0 'program.cpp:[0-9]+ +for_each +6 +cpu.*gpu: a GPU needs YOKE_FN' env YOKE_EXPLAIN=1 "$program" fastest
expect 0 'program.cpp:[0-9]+ +reduce +300 +cpu.* 0 B +0 B +gpu: ' env YOKE_EXPLAIN=1 "$program" short
expect 0 '^1$' grep -c '^site ' <(YOKE_EXPLAIN=1 "$program" short fork 2>&1)
expect 1 'YOKE_EXPLAIN="2" is not valid' env YOKE_EXPLAIN=2 "$program" short

expect 0 "$sum" env YOKE_TRACE='a "trace" %p.json' "$program" fastest fork
expect 0 '^6 300$' python3 - 'a "trace" '[0-9]*.json <<'END'
import json, sys
calls = [event for event in json.load(open(sys.argv[1])) if "site" in event["args"]]
assert all(a["ts"] + a["dur"] <= b["ts"] + 0.01 for a, b in zip(calls, calls[1:])) and calls[0]["dur"] > 4000
print(*(sum(call["name"] == name for call in calls) for name in ("for_each", "reduce")))
END
mkdir 50%power
expect 0 '' env -C 50%power YOKE_TRACE=trace.json OMPI_COMM_WORLD_LOCAL_{RANK=1,SIZE=2} "$program" short
expect 0 '^trace\.[0-9]+\.json$' ls 50%power
expect 1 'YOKE_TRACE: cannot write .*no/trace.json: No such file' env YOKE_TRACE=no/trace.json "$program" short
expect 0 'YOKE_TRACE: cannot write /dev/full: No space' env YOKE_TRACE=/dev/full "$program" short

expect 0 '^1$' grep -c 'only choose by time.*YOKE_WATTS' <("$program" least_energy 2>&1)
expect 0 "$sum" env YOKE_WATTS=cpu=100 "$program" least_energy

if (($# > 1)); then
  NVTX_INJECTION64_PATH=$2 "$program" short >ranges
  expect 0 '^300$' grep -c '^push yoke::reduce at .*program.cpp:' ranges
  expect 0 '^300$' grep -c '^pop' ranges
fi
