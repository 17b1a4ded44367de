#!/bin/bash
# scatter_test.sh LAUNCHER SCATTER SCENE: any number of ranks gives the bytes that one process does.
scatter=$2 scene=$3
# shellcheck source=tests/mpi/launch.sh
source "$(dirname "$0")/launch.sh"

untimed() {
  grep -v '"seconds"\|"photons_per_ms"'
}
"$scatter" "$scene" --photons 30001 --json --output "$scratch/alone" | untimed >"$scratch/alone.json"
on 3 "$scatter" "$scene" --photons 30001 --json --output "$scratch/ranks" | untimed | diff - "$scratch/alone.json"
for file in "$scratch"/alone/*.npy; do cmp "$file" "$scratch/ranks/${file##*/}"; done
ends_with 1 "cannot read" on 2 "$scatter" "$scratch/missing.toml"
