#!/bin/sh
# Optimises a copy of examples/pebble inside the build folder, and shows its hot paths and the gain.
# Usage: profile-build.sh BUILD
set -eu

build=$(realpath "$1")
cobra_opt=$build/bin/cobra-opt
mkdir -p "$build/examples"
cp -R "$(dirname "$0")/../examples/pebble" "$build/examples"
cd "$build/examples/pebble"

echo "Optimising the Pebble interpreter in $PWD" >&2
"$cobra_opt" optimize \
    --build 'make clean && make' \
    --train './pebble scripts/train.pebble' \
    --check 'make check' \
    --measure './pebble scripts/measure.pebble' >result.txt
echo
"$cobra_opt" report --top 3 --paths 2 cobra.profile
echo
cat result.txt
