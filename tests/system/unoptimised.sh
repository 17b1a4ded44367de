#!/bin/sh
# Usage: unoptimised.sh COMPILER ARGUMENT... For tests of how a build is put together, which need no fast code.
exec "$@" -O0
