# shellcheck shell=bash
# shellcheck source=/dev/null
. "$SOURCES/test-suite/slow/docs/own-targets.sh"
ln -sf "$SOURCES"/{CMakeLists.txt,README.md,cmake,path-numbering,phases,profile,runtime,support} .
