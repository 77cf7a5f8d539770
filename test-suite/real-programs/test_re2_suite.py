"""RE2's test programs, on its static library. Their own code is compiled once, with no profiling.

Debian strips the generated Unicode tables; REBUILD_TABLES makes them again, which needs perl,
python3-six and unicode-data.
"""

from shipped_tests import JOBS, check_both_builds, step

MAKE = ["make", JOBS, "REBUILD_TABLES=1"]
# These put millions of generated patterns through the engines that search_test covers, for minutes.
LEFT_OUT = ["exhaustive", "exhaustive1", "exhaustive2", "exhaustive3", "random"]
TEST_COUNT = 15


def programs(ws):
    names = sorted(path.stem for path in ws.path.glob("tree/re2/testing/*_test.cc"))
    return [name for name in names if name.removesuffix("_test") not in LEFT_OUT]


def compile_tests(ws):
    objects = [f"obj/re2/testing/{name}.o" for name in programs(ws)]
    step(ws, *MAKE, "CXXFLAGS=-O1", "testofiles", "obj/util/test.o", *objects)


def build_and_test(ws, cflags):
    logs = [f"obj/test/{name}.log" for name in programs(ws)]
    assert step(ws, *MAKE, f"CXXFLAGS={cflags}", *logs).stdout.count(" PASS\n") == TEST_COUNT


def test_re2_passes_its_own_tests_instrumented_and_rebuilt(ws):
    check_both_builds(ws, "re2", build_and_test, witness="re2::RE2::Init", prepare=compile_tests)
