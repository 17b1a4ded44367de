#!/usr/bin/env bash
# Usage: round_trips_test.sh YOKE CASES. A call waits only when the program can see what only the server knows.
# shellcheck source=tests/remote/servers.sh
source "$(dirname "$0")/servers.sh"

# Sets `trips` to the round trips of a run, from the last row of its statistics.
count_trips() {
  expect_case 'total +[0-9,]+ +[0-9,]+' --stats -- "$@"
  trips=$(awk '$1 == "total" { gsub(",", "", $3); print $3 }' <<<"$output")
}

# expect_trips CASE EACH: 300 more turns of the case take EACH round trips a turn. The slack is for the first
# run's sending the device code, and for reserves being refilled.
expect_trips() {
  count_trips "$1" 10
  local few=$trips
  count_trips "$1" 310
  local extra=$((trips - few - 300 * $2))
  ((extra >= -3 && extra <= 3)) || fail "$1 took $few round trips for 10 turns and $trips for 310" "$output"
}

serve_double a
expect_trips repeat_questions 0
expect_trips repeat_handles 0
expect_trips repeat_launches 0
expect_trips repeat_allocate_upload_launch_free 0
expect_trips repeat_idle_waits 0
expect_trips repeat_launch_and_read 1
expect_trips repeat_pinned_pipeline 1
