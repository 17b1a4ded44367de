#!/bin/bash
# failures_test.sh LAUNCHER TESTS: whatever one rank does wrong, the job ends and says why.
tests=$2
# shellcheck source=tests/mpi/launch.sh
source "$(dirname "$0")/launch.sh"
ulimit -c 0

ends_with 1 "rank 2: only here" on 3 "$tests" throw
ends_with 3 "rank 2: ended with status 3" on 3 "$tests" status
ends_with 4 "rank 1: ended with status 4" on 2 "$tests" exit
ends_with 1 "on rank 1 and the end of the program on rank 2" on 3 "$tests" return
ends_with 1 "a gather to all ranks on rank 1 and a broadcast on rank 2" on 3 "$tests" broadcast
ends_with 1 "a reduction on rank 0 and one of other sizes" on 2 "$tests" size
ends_with 1 "on rank 1 and an exchange of halos on rank 2" on 3 "$tests" halo
ends_with 1 "every rank must make the same calls" on 2 "$tests" boundary
ends_with 134 "exited on signal 6" on 3 "$tests" crash
ends_with 1 "the same everywhere" on 2 "$tests" all_throw
ends_with 1 "the same everywhere" "$tests" all_throw
ends_with 1 "MPI finds this one alone" env PMI_SIZE=2 OMPI_MCA_ess_singleton_isolated=1 "$tests" cores

cores=$("$tests" cores | cut -d' ' -f1)
[[ $(on 2 "$tests" cores | sort -u) == "$((cores > 1 ? cores / 2 : 1)) cores" ]] ||
  fail "two ranks do not share $cores cores"
