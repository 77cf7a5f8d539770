# shellcheck shell=bash
# shellcheck source=/dev/null
. "$SOURCES/test-suite/slow/docs/own-targets.sh"
