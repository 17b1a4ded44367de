# shellcheck shell=bash
# Sourced by tests that start ranks. Their first argument is mpirun, and $scratch is a folder that is removed at
# the end.
set -euo pipefail
launcher=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Ranks may outnumber the cores, and containers often run as root and forbid reading another process's memory.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_orte_tmpdir_base=$scratch
export OMPI_MCA_btl_vader_backing_directory=$scratch OMPI_MCA_odls_base_sigkill_timeout=0

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# on RANKS PROGRAM...: a job that hangs ends with status 124.
on() {
  timeout -k 5 240 "$launcher" -n "$@" </dev/null
}

# near A B TOLERANCE
near() {
  awk -v a="$1" -v b="$2" -v t="$3" 'BEGIN { d = a / b - 1; exit !(d < t && d > -t) }' || fail "'$1' is not $2"
}

# member NAME: its value in the JSON on standard input.
member() {
  sed -n "s/^  \"$1\": \([^,]*\),*$/\1/p"
}

# ends_with STATUS TEXT COMMAND...: the command fails with STATUS, and prints TEXT exactly once. Ranks that fail
# over two seconds apart may each print it.
ends_with() {
  local wanted=$1 text=$2 status=0 began=$SECONDS times
  "${@:3}" >"$scratch/said" 2>&1 || status=$?
  times=$(grep -cF -- "$text" "$scratch/said" || true)
  ((status == wanted && (times == 1 || (times > 1 && SECONDS - began >= 2)))) ||
    fail "${*:3}: status $status, and: $(cat "$scratch/said")"
}
