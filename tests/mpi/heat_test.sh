#!/bin/bash
# heat_test.sh LAUNCHER HEAT FLOW: the mesh programs over ranks, and jobs that are killed and resumed.
heat=$2 flow=$3
# shellcheck source=tests/mpi/launch.sh
source "$(dirname "$0")/launch.sh"

# TeaLeaf's published checksums.
near "$(on 2 "$heat" --json | member checksum)" 106.272211786 1e-8
near "$(on 3 "$heat" --cells 10 --method cg --json | member checksum)" 157.550841833 1e-8
near "$(on 4 "$heat" --cells 10 --json | member checksum)" 157.550841833 1e-8
for cells in 301x45 45x301; do
  near "$(on 3 "$heat" --cells $cells --steps 2 --json | member checksum)" \
    "$("$heat" --cells $cells --steps 2 --method cg --json | member checksum)" 1e-12
done
[[ $(on 3 "$flow" 128 | head -1) == "$("$flow" 128 | head -1)" ]] || fail "the flow differs over ranks"
ends_with 1 "did not converge" on 2 "$heat" --max-iterations 2
ends_with 1 "cannot read" on 2 "$heat" "$scratch/missing.toml"

# Each job is killed once it has got further than the last, and the next has another number of ranks.
job=("$heat" --cells 96x64 --steps 60 --checkpoint "$scratch/state" --checkpoint-every 0 --json)
: >"$scratch/state"
for ranks in 2 3 1; do
  cp "$scratch/state" "$scratch/before"
  "$launcher" -n $ranks "${job[@]}" </dev/null >/dev/null 2>&1 &
  while kill -0 $! 2>/dev/null && cmp -s "$scratch/state" "$scratch/before"; do sleep 0.01; done
  pkill -KILL -P $! || true
  wait $! || true
done
on 2 "${job[@]}" --output "$scratch/fields" >"$scratch/resumed"
(($(member resumed_at_step <"$scratch/resumed") > 0)) || fail "nothing was resumed"
near "$(member checksum <"$scratch/resumed")" "$("$heat" --cells 96x64 --steps 60 --json | member checksum)" 1e-12
[[ -s $scratch/fields/heat.vti ]] || fail "no fields were written"
