#!/bin/sh
# Usage: example_test.sh EXAMPLE MISSPELT_EXAMPLE
# Runs the example of docs/c-api.md as it is, and as a reader who misspells its profile has it.
set -eu
# shellcheck disable=SC2086 # The wrapper is a command with its arguments.
run() { ${MESON_EXE_WRAPPER-} "$@" 2>&1; }

printed=$(run "$1")
echo "$printed"
[ "$printed" = 42 ]

if printed=$(run "$2"); then exit 1; fi
echo "$printed"
case $printed in *"'hots'"*) ;; *) exit 1 ;; esac
