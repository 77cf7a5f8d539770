"""RE2's `make test`, as Debian runs it: 14 programs on the static library, 20 on the shared one.

Debian strips the generated Unicode tables; REBUILD_TABLES makes them again, which needs perl,
python3-six and unicode-data.
"""

from shipped_tests import JOBS, check_both_builds, step

MAKE = ["make", JOBS, "REBUILD_TABLES=1", "CXXFLAGS=-O2"]
SHORT_TESTS = 14
LONG_TESTS = ["dfa", "exhaustive1", "exhaustive2", "exhaustive3", "exhaustive", "random"]


def build_and_test(ws):
    step(ws, *MAKE, "all", "testofiles")
    assert step(ws, *MAKE, "test", "SBIGTESTS=").stdout.count(" PASS\n") == 2 * SHORT_TESTS
    for name in LONG_TESTS:
        assert " PASS\n" in step(ws, *MAKE, f"obj/so/test/{name}_test.log").stdout


def test_re2_passes_its_own_tests_instrumented_and_rebuilt(ws):
    check_both_builds(ws, "re2", build_and_test, witness="re2::RE2::Init")
