#!/bin/sh
# Writes manual pages and shell completions under PREFIX/share, from the tools' --help.
# Usage: describe-tools.sh PREFIX VERSION
set -eu

here=$(dirname "$0")
bin=$1/bin
share=$1/share
version=$2
wrappers='cobra-cc cobra-c++ cobra-clang cobra-clang++'
unset COBRA_FLAGS
rm -rf "$share/man/man1"
mkdir -p "$share/man/man1" "$share/bash-completion/completions" "$share/zsh/site-functions"

overview=$("$bin/cobra-opt" --help)
rows=$(printf '%s\n' "$overview" | sed -n 's/^  \([a-z][a-z-]*\)  */\1 /p')
commands=$(printf '%s\n' "$rows" | cut -d ' ' -f 1 | tr '\n' ' ')
cases="    cobra-opt) candidates='$commands--help --version' ;;"

write_page() { # COMMAND SUMMARY HELP RELATED
    name=$(echo "$1" | tr ' ' -)
    printf '%s\n' "$3" | awk -v name="$name" -v summary="$2" -v version="$version" \
        -v related="$4" -f "$here/manual/roff.awk" >"$share/man/man1/$name.1"
}

describe() { # COMMAND SUMMARY HELP
    write_page "$@" 'cobra-opt(1)'
    cases="$cases
    '$1') candidates='$(printf '%s\n' "$3" | awk -f "$here/completion/options.awk")' ;;"
}

related='cobra-cc(1), cobra-c++(1), cobra-clang(1), cobra-clang++(1), cobra-monitor(1)'
while read -r command summary; do
    help=$("$bin/cobra-opt" "$command" --help)
    describe "cobra-opt $command" "$summary" "$help"
    related="$related, cobra-opt-$command(1)"
done <<END
$rows
END
write_page cobra-opt 'profile and optimise C and C++ programs' "$overview" "$related"

for wrapper in $wrappers; do
    help=$("$bin/$wrapper" --help)
    # The rest is clang's.
    describe "$wrapper" 'compile with path profiling, or with its feedback' "${help%%OVERVIEW:*}"
done
help=$("$bin/cobra-monitor" --help)
describe cobra-monitor 'record the phases and cache misses of running programs' "$help"

fill() { # TEMPLATE
    CASES=$cases awk '{ print $0 == "@CASES@" ? ENVIRON["CASES"] : $0 }' "$here/completion/$1"
}
fill zsh.in >"$share/zsh/site-functions/_cobra"
for tool in $wrappers cobra-monitor cobra-opt; do
    fill bash.in >"$share/bash-completion/completions/$tool"
done
