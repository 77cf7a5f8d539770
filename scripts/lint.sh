#!/bin/bash
# Runs every linter on all code, and fails at the end if any found something.
# Usage: lint.sh BUILD JOBS, where BUILD has been built with the tests.
set -uo pipefail

build=$(realpath "$1")
jobs=$2
cd "$(dirname "$0")/.." || exit
failed=()

# Prints the paths that match an extended regular expression, outside any build folder.
files() {
    find . -type d \( -name .git -o -exec test -e '{}/CMakeCache.txt' ';' \) -prune -o \
        -type f -printf '%P\n' | grep -E "$1" | sort
}

# Runs a command on the paths that standard input lists.
lint() {
    local title=$1
    shift
    echo "lint: $title" >&2
    xargs --delimiter '\n' "$@" || failed+=("$title")
}

# These programs are inputs for COBRA, and many are odd on purpose, so they get warnings only.
specimens='^(test-suite/(cases|pass)|bench)/'
warnings=(-fsyntax-only -Wall -Wextra -Werror -fopenmp -I. -Iruntime/include)
in_parallel=(--max-procs "$jobs" --max-args 1)
tidy=("${in_parallel[@]}" clang-tidy-19 -p "$build" --quiet --extra-arg=-fno-caret-diagnostics
    --extra-arg=-Wno-ignored-gch)
# Each check walks all of LLVM's headers again for every file, so C++ gets those that matter most.
cxx_checks='-*,clang-diagnostic-*,-clang-diagnostic-deprecated-declarations'
cxx_checks+=',bugprone-argument-comment,bugprone-dangling-handle,bugprone-inaccurate-erase'
cxx_checks+=',bugprone-integer-division,bugprone-use-after-move,misc-redundant-expression'
cxx_checks+=',performance-for-range-copy,performance-move-const-arg'

lint clang-format clang-format-19 --dry-run --Werror < <(files '\.(c|cc|cpp|h)$')
lint shellcheck shellcheck < <(files '\.sh$|^\.ci/run$')
lint flake8 flake8 < <(files '\.py$')
lint mypy mypy --strict --cache-dir "$build/mypy" < <(files '^bench/.*\.py$')
lint 'mypy on test drivers' --max-args 1 mypy --strict --cache-dir "$build/mypy" \
    < <(files '^test-suite/.*/run\.py$')
lint 'C warnings' "${in_parallel[@]}" clang-19 "${warnings[@]}" < <(files "$specimens.*\.c$")
# re2_tables.cc needs headers that only RE2's sources have.
lint 'C++ warnings' "${in_parallel[@]}" clang++-19 -std=c++20 "${warnings[@]}" \
    < <(files "$specimens.*\.(cc|cpp)$" | grep -v /re2_tables.cc)
lint 'clang-tidy on C' "${tidy[@]}" < <(files '\.c$' | grep -Ev "$specimens")
lint 'clang-tidy on C++' "${tidy[@]}" --checks="$cxx_checks" \
    < <(files '\.cpp$' | grep -Ev "$specimens")

if [ ${#failed[@]} -gt 0 ]; then
    printf 'lint: failed: %s\n' "${failed[@]}" >&2
    exit 1
fi
