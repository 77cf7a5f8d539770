# shellcheck shell=bash
# Starts the app that was just built, and gives its id once it has counted.
pidof() {
    mkfifo started
    ./app --stay >started &
    read -r _ <started
    echo $!
}

# Nobody is there to quit top.
cobra-opt() {
    [ "$1" != top ] || set -- "$@" --count 1
    command cobra-opt "$@"
}
