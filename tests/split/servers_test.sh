#!/usr/bin/env bash
# Usage: servers_test.sh YOKE TESTS. Splits calls between the CPU and two `yoke serve` processes that share a
# real GPU. TESTS is the build's folder tests/split. Without a GPU the status is 77.
# shellcheck source=tests/remote/servers.sh
source "$(dirname "$0")/../remote/servers.sh"

suite=("$cases/yoke_split_tests" --gtest_brief=1)
"${suite[@]}" --gtest_filter='learned_shares.*' || exit

CUDA_VISIBLE_DEVICES=0 serve first
first=$address
CUDA_VISIBLE_DEVICES=0 serve second
export YOKE_TEST_REQUIRE_GPU=1
on_both() { remotely --server "$first" -- "${suite[@]}" --gtest_filter="$1" || fail "$1 through two servers"; }

YOKE_SPLIT_ALL=1 on_both 'splitting.*'
on_both 'learned_shares.*'
YOKE_SPLIT_ALL=1 YOKE_GPU_MEMORY=2M on_both '*beyond_memory*'
