"""A few of Csmith's random programs; test-suite/csmith/run.py takes any number."""

import sys

from workspace import PREFIX, TEST_SUITE

RUN = [sys.executable, TEST_SUITE / "csmith/run.py", "--out", "failures"]


def test_random_programs_print_the_same_plain_instrumented_and_rebuilt(ws):
    done = ws.run(*RUN, "--prefix", PREFIX, "--seeds", 7)  # one for each build mode
    assert done.stdout.startswith("7 programs printed the same, 0 failed")


def test_a_build_that_changes_the_output_is_caught_and_kept(ws):
    ws.write("noise.h", """
        #include <stdio.h>
        __attribute__((constructor)) static void noise(void) { puts("noise"); }
    """)
    ws.write("faulty/bin/cobra-cc", f"""
        #!/bin/sh
        case "$*" in *-fcobra-use*) set -- -include "{ws.path}/noise.h" "$@" ;; esac
        exec cobra-cc "$@"
    """).chmod(0o755)
    (ws.path / "faulty/bin/cobra-opt").symlink_to(PREFIX / "bin/cobra-opt")
    done = ws.run(*RUN, "--prefix", "faulty", "--seeds", 1, status=1)
    assert "default-rebuilt printed 'noise" in done.stderr
    assert list(ws.path.glob("failures/*/program.c"))
