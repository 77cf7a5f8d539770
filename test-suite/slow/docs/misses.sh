# shellcheck shell=bash
# Few test machines can sample loads, so the clock stands in.
perf() {
    [ "$1" != mem ] || shift
    command perf "$1" --no-buildid-cache --event cpu-clock:u "${@:2}"
}
