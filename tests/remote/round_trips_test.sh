#!/usr/bin/env bash
# Usage: round_trips_test.sh YOKE CASES. A call waits only when the program can see what only the server knows.
# shellcheck source=tests/remote/servers.sh
source "$(dirname "$0")/servers.sh"

serve_double a
expect_trips repeat_questions 0
expect_trips repeat_handles 0
expect_trips repeat_launches 0
expect_trips repeat_allocate_upload_launch_free 0
expect_trips repeat_idle_waits 0
expect_trips repeat_launch_and_read 1
expect_trips repeat_pinned_pipeline 1
