#!/bin/bash
# command_test.sh HEAT: yoke-heat as its users call it.
heat=$1
# shellcheck source=tests/mpi/launch.sh
source "$(dirname "$0")/../mpi/launch.sh"
cd "$scratch"

"$heat" --example >pipe.toml
near "$("$heat" pipe.toml --cells 10 | awk '/^checksum/ { print $2 }')" 157.550841833 1e-8

"$heat" pipe.toml --cells 30x20 --output fields >/dev/null
grep -aq "'shape': (20, 30)" fields/u.npy || fail "u.npy has the wrong shape"
grep -aq 'WholeExtent="0 30 0 20 0 0"' fields/heat.vti || fail "heat.vti has the wrong extent"
# The last array of one ends as the other does, but for the closing tags.
cmp <(tail -c 4800 fields/energy.npy) <(tail -c 4830 fields/heat.vti | head -c 4800)
[[ $(head -c 4 fields/u.png | tail -c 3) == PNG ]] || fail "u.png is no picture"

"$heat" --cells 10 --steps 4 --checkpoint state >/dev/null
"$heat" --cells 10 --checkpoint state --json >resumed
[[ $(member resumed_at_step <resumed) == 4 ]] || fail "the run did not resume"
near "$(member checksum <resumed)" 157.550841833 1e-8

ends_with 1 "is not a checkpoint" "$heat" --checkpoint pipe.toml
cmp pipe.toml <("$heat" --example)
ends_with 1 "did not converge" "$heat" --max-iterations 1
sed 's/x = .5.0, 6.0./x = [50, 60]/' pipe.toml >astray.toml
ends_with 1 "region lies outside the field, whose x is from 0 to 10" "$heat" astray.toml
ends_with 1 "cannot read" "$heat" missing.toml
ends_with 1 "cannot make the folder" "$heat" --output pipe.toml/fields
ends_with 2 "needs N or NXxNY" "$heat" --cells 10x
