# shellcheck shell=bash
# COBRA's own targets would build it again or start these tests, so make only plans them.
make() {
    command make --dry-run -C "$SOURCES" "$@"
}
