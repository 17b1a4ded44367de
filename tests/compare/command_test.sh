#!/usr/bin/env bash
# Usage: command_test.sh YOKE
# shellcheck source=tests/system/expect.sh disable=SC2016
yoke=$1
source "$(dirname "$0")/../system/expect.sh"

printf 'for (;;)\n  f();\n' >serial.c
printf '#pragma omp parallel for\nfor (;;) // all\n  f();\n' >omp.c
expect 0 'omp.c +3 +1.*serial.c +2 +-.*Total, 2 files +5 +1' "$yoke" effort
expect 0 '"code_lines": 3,.*"openmp": .[^}]*"lines": 1,' "$yoke" effort --exclude x --json omp.c
expect 0 '1 openmp +\| #pragma' "$yoke" effort --lines --language c /dev/stdin <omp.c
expect 1 'cannot read absent.c' "$yoke" effort absent.c
"$yoke" effort --show-rules >rules.toml
expect 0 'Total, 1 file +3 +1' "$yoke" effort --rules rules.toml omp.c

# Variants take turns, the baseline first.
expect 0 'omp .* 2\.00x .* 3 +1 +OpenMP 1 +agrees.*serial .* reference' "$yoke" compare --runs 2 \
  --variant omp 'printf o >>order; echo 1.0001; echo took 1 ms' omp.c \
  --variant serial 'printf s >>order; echo 1; echo took 2 ms' serial.c \
  --baseline serial --tolerance 1e-3 --time 'took (\S+)' -o page.html -o results.json
expect 0 '^sososo$' cat order
expect 0 '<svg' cat page.html
expect 0 '"speed_up": 2.0' cat results.json

# A variant that goes wrong is a row, and the others go on.
expect 1 'b differs: line 1 has "2" where a has "1"' "$yoke" compare --variant a 'echo 1' --variant b 'echo 2'
expect 1 'where its first run has' "$yoke" compare --variant a 'echo >>count; wc -l <count'
expect 1 'b .*reference.*a failed: exit status 3: no GPU' "$yoke" compare \
  --variant a 'echo no GPU >&2; exit 3' --variant b 'echo 1'
expect 1 'a timed out: stopped after 0.1 s' "$yoke" compare --timeout 0.1 --variant a 'sleep 900'
expect 1 'no line of its output gives a time' "$yoke" compare --time 'took (.*)' --variant a 'echo 1'
expect 0 'nothing was checked' "$yoke" compare --variant a true --variant b true

mkdir in
echo 7 >in/seven
cat >in/files.toml <<'END'
runs = 1
input = "seven"
output_file = "result"
time = 'took (\S+)'
joules = 'used (\S+)'
where_pattern = 'on (\w+)'
variant = [
  {name = "writes", command = "cat >result; echo took 2 s used 3 kJ on H100"},
  {name = "forgets", command = "echo took 1", optional = true},
]
END
expect 0 'writes +H100 .* 3.00 kJ +6.00 kJ.*s +reference.*it did not write in/result' "$yoke" compare in/files.toml

# A made-up CPU package that counts 5 J for each run.
rapl=sys/class/powercap/intel-rapl:0
mkdir -p $rapl
echo package-0 >$rapl/name
echo 262143328850 >$rapl/max_energy_range_uj
echo 1000000 >$rapl/energy_uj
expect 0 'CPU energy +Energy-delay.* 5\.00 ± 0\.[0-9]+ J .*J·s' env YOKE_SYSFS=sys "$yoke" compare --runs 2 --variant a \
  "sleep 0.1; echo \$((\$(cat $rapl/energy_uj) + 5000000)) 1<>$rapl/energy_uj"

# Mistakes stop it before anything runs.
expect 2 'no source absent.c; a command with arguments goes in quotes' "$yoke" compare --variant a 'touch ran' absent.c
expect 2 'cannot write no/page.html' "$yoke" compare --variant a 'touch ran' -o no/page.html
expect 2 'must end in' "$yoke" compare --variant a 'touch ran' -o serial.c
expect 2 'runs must be from 1' "$yoke" compare --variant a 'touch ran' --runs 0
expect 2 'nothing to compare' "$yoke" compare
[[ ! -e ran ]]

# An interruption prints the runs so far, and leaves the files of a whole comparison alone.
expect 143 'a .*reference.*b .*not run.*interrupted' "$yoke" compare --warmup 0 -o results.json \
  --variant a 'echo 1' --variant b 'kill -TERM $PPID; sleep 900'
expect 0 '"speed_up": 2.0' cat results.json
