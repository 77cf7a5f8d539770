#!/bin/sh
# Fuzzes the profile reader under the address and undefined-behaviour sanitizers.
# Usage: [BUILD=FOLDER] run.sh SECONDS
# The corpus, and any input that fails, stay in BUILD/fuzz.
set -eu

case ${1:-} in
'' | *[!0-9]* | 0*)
    echo "usage: [BUILD=FOLDER] $0 SECONDS" >&2
    exit 2
    ;;
esac

root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "${BUILD:-build}/fuzz/corpus"
cd "${BUILD:-build}/fuzz"

rm -f ./*.o
compile() {
    clang-19 -std=gnu11 -D_GNU_SOURCE -I"$root" -g -O1 -fsanitize=address,undefined \
        -fno-sanitize-recover=all "$@"
}
link_program() {
    compile -o "$1" "$root/test-suite/fuzz/$1.c" ./*.o -fsanitize="$2" \
        -lzstd -lxxhash -ljson-c -liberty -lm
}
compile -fsanitize=fuzzer-no-link -c "$root"/path-numbering/*.c "$root"/phases/*.c \
    "$root"/profile/*.c "$root"/cobra-opt/report/*.c "$root"/test-suite/unit/support/*.c
link_program make_seeds fuzzer-no-link
link_program profile_fuzzer fuzzer

(cd corpus && ../make_seeds)
exec ./profile_fuzzer -max_total_time="$1" -max_len=4096 -timeout=20 -print_final_stats=1 corpus
