#!/usr/bin/env bash
# Usage: command_test.sh YOKE FOLDER_OF_THE_NVML_DOUBLE
# shellcheck disable=SC2016
# shellcheck source=tests/system/expect.sh
source "$(dirname "$0")/../system/expect.sh"
yoke=$1
export LD_LIBRARY_PATH=$2${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} YOKE_SYSFS=$scratch/sys CUDA_VISIBLE_DEVICES=''

# holds FILE CONDITION: of the JSON report r, and its sensors s by id.
holds() {
  python3 -c 'import json, sys
r = json.load(open(sys.argv[1]))
s = {each["id"]: each for each in r["sensors"]}
assert eval(sys.argv[2]), r' "$@"
}

# With no sensors, there is a time and no energy.
expect 0 'cpu +null.*total +null.*modprobe' "$yoke" meter -- true
"$yoke" meter --json -- true 2>report
holds report 'r["seconds"] > 0 and r["joules"] is None and r["missing"] == ["cpu", "dram", "gpu"]'

# Streams, arguments, status and signals are the program's.
[[ $(echo in | "$yoke" meter -o report -- sh -c 'cat; echo "$@" >&2' - --json '[a,b]' '' 2>&1) == $'in\n--json [a,b] ' ]]
echo line >input
[[ $("$yoke" meter --runs 2 -o report -- cat <input) == $'line\nline' ]]
expect 7 'status 7.*after run 1 of 3' "$yoke" meter --runs 3 -- sh -c 'exit 7'
expect 0 '^-15$' python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' \
  "$yoke" meter -o report -- sh -c 'kill $$'
expect 9 'status 9' "$yoke" meter -- sh -c 'trap "exit 9" TERM; kill $PPID; while :; do sleep 0.05; done'
expect 127 'no-such-program' "$yoke" meter -- no-such-program

# Mistakes are refused before the program runs.
expect 125 'must end in .csv' "$yoke" meter --trace power.png -- touch ran
expect 125 'missing/report' "$yoke" meter -o missing/report -- touch ran
expect 125 'two outputs' "$yoke" meter -o a.csv --trace ./a.csv -- touch ran
expect 125 'runs' "$yoke" meter --runs 0 -- touch ran
expect 125 'idle' "$yoke" meter --idle nan -- touch ran
expect 125 'put -- before' "$yoke" meter touch ran
[[ ! -e ran ]]

# Each run takes 600 J from the package, whose counter wraps at 1,000 J, and 400 J of that from its cores.
for zone in 0/package-0 0:0/core; do
  folder=sys/class/powercap/intel-rapl:${zone%/*}
  mkdir -p "$folder"
  echo "${zone#*/}" >"$folder/name"
  echo 0 >"$folder/energy_uj"
  echo 1000000000 >"$folder/max_energy_range_uj"
done
cat >work <<'END'
draw() {
  file=sys/class/powercap/intel-rapl:$1/energy_uj
  echo $((($(cat "$file") + $2 * 1000000) % 1000000000)) >next && mv next "$file"
}
draw 0 600
draw 0:0 400
sleep 0.01
END
"$yoke" meter --runs 3 --idle 0 -o report.json -- sh work
holds report.json 'r["joules_by_run"] == [600] * 3 and r["joules_deviation"] == 0 and s["cores0"]["joules"] == 400'
holds report.json 'r["joules_above_idle"] is None and not s["cores0"]["in_total"]'
expect 0 'cores0 +400 J.*not in the total.*total +600 J.*without dram, gpu' "$yoke" meter --idle 0 -- sh work
expect 0 'package0 +null.*does not move' "$yoke" meter --idle 0 -- true
rm -r sys

# A GPU by its power, which is steady, and then by its counter.
export CUDA_VISIBLE_DEVICES=1
NVML_DOUBLE='no_counter shared' "$yoke" meter --idle 0.01 -o report.json \
  --trace power.csv --trace power.svg --trace power.html -- sh -c 'sleep 1' '<b>'
holds report.json 'abs(r["watts"] - 200) < 1e-6 > abs(r["joules_above_idle"]) and "1 other" in s["gpu0"]["note"]'
expect 0 'run,sensor,seconds,watts.*1,gpu0,[0-9.]+,(200|199\.9)' cat power.csv
expect 0 '<svg.*gpu0' cat power.svg
expect 0 '&#60;b&#62;.*<svg' cat power.html
"$yoke" meter -o report.json -- true
holds report.json 's["gpu0"]["source"] == "nvml energy" and r["joules"] > 0 < r["joules_uncertainty"]'
expect 0 'gpu0 +null.*GPU is lost' env NVML_DOUBLE=lost "$yoke" meter -- true
