#!/usr/bin/env bash
# Usage: symbols_test.sh NVIDIAS YOKES [NVIDIAS YOKES...]
# Yoke's libraries take their symbols from CUDA's headers alone. Each must have all that NVIDIA's has.
set -euo pipefail

symbols() { nm --dynamic --defined-only "$1" | grep -oP ' \K(__)?cu(da)?[A-Z]\w*' | sort -u; }

while (($#)); do
  nvidias=$(symbols "$1")
  missing=$(comm -23 - <(symbols "$2") <<<"$nvidias")
  [[ -z $missing ]] || { echo "$2 lacks $missing" && exit 1; }
  shift 2
done
