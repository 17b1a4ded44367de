#!/usr/bin/env bash
# Usage: suite_test.sh YOKE FOLDER_OF_THE_SUITE SUITE_TOML
# Every variant that can run here must agree with the serial one on small problems.
set -euo pipefail
table=$(PATH=$2:$PATH SUITE_SECONDS=0 "$1" compare --runs 1 "$3")
echo "$table"
# A variant that needs a device may fail to start, but not give another answer.
[[ $table == *agrees* && $table != *differs* ]]
