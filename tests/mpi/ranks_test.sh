#!/bin/bash
# ranks_test.sh LAUNCHER TESTS RANKS FILTER: the tests of ranks_test.cpp as one job.
# shellcheck source=tests/mpi/launch.sh
source "$(dirname "$0")/launch.sh"
on "$3" "$2" --gtest_brief=1 --gtest_filter="$4"
