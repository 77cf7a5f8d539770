"""RE2's `make test`, as Debian runs it: 14 programs on the static library, 20 on the shared one.

Debian strips the generated Unicode tables; REBUILD_TABLES makes them again, which needs perl,
python3-six and unicode-data.
"""

from shipped_tests import JOBS, check_both_builds, step

MAKE = ["make", JOBS, "REBUILD_TABLES=1", "CXXFLAGS=-O2"]
PROGRAMS = 14 + 20


def build_and_test(ws):
    step(ws, *MAKE, "all", "testofiles")
    assert step(ws, *MAKE, "test").stdout.count(" PASS\n") == PROGRAMS


def test_re2_passes_its_own_tests_instrumented_and_rebuilt(ws):
    check_both_builds(ws, "re2", build_and_test, witness="re2::RE2::Init")
