"""The programs and scripts of zstd's `make -C tests test`.

That target compiles the library anew for most programs, so here all link one CMake build of it.
The random tests run for seconds, not minutes, and playTests.sh leaves out its gigabyte inputs.
"""

from shipped_tests import JOBS, check_both_builds, step

RANDOM_TEST_TIME = "-T10s"
CONFIGURE = [
    *("cmake", "-S", "build/cmake", "-B", "out", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None"),
    *("-DCMAKE_C_FLAGS=-O2 -DDEBUGLEVEL=1", "-DZSTD_BUILD_TESTS=ON", "-DZSTD_BUILD_SHARED=OFF"),
    "-DZSTD_LEGACY_LEVEL=4",  # the oldest format that the `legacy` test reads
]
CMAKE_PROGRAMS = ["zstd", "datagen", "fullbench", "fuzzer", "zstreamtest"]
OTHER_PROGRAMS = ["invalidDictionaries", "legacy", "decodecorpus", "poolTests"]
COMPILE = ["cobra-cc", "-O2", "-DZSTD_MULTITHREAD", "-pthread", "-Ilib", "-Iprograms"]
COMPILE += [f"-Ilib/{folder}" for folder in ("common", "compress", "dictBuilder", "legacy")]
SUPPORT = ["programs/util.c", "programs/timefn.c", "out/lib/libzstd.a", "-lm"]
RUNS = [
    ["./fullbench", "-i1"],
    ["./fuzzer", "-s1", RANDOM_TEST_TIME],
    ["./zstreamtest", "-s1", RANDOM_TEST_TIME],
    ["./zstreamtest", "-s1", "--newapi", "-t1", RANDOM_TEST_TIME],
    ["./invalidDictionaries"],
    ["./legacy"],
    ["./decodecorpus", "-s1", "-t", RANDOM_TEST_TIME],
    ["./poolTests"],
]


def build_and_test(ws):
    step(ws, *CONFIGURE)
    step(ws, "ninja", JOBS, "-C", "out", *CMAKE_PROGRAMS)
    for name in OTHER_PROGRAMS:
        step(ws, *COMPILE, f"tests/{name}.c", *SUPPORT, "-o", f"out/tests/{name}")
    for argv in RUNS:
        step(ws, *argv, cwd="tree/out/tests")
    zstd, datagen = ws.path / "tree/out/programs/zstd", ws.path / "tree/out/tests/datagen"
    programs = {"ZSTD_BIN": str(zstd), "DATAGEN_BIN": str(datagen)}
    step(ws, "./playTests.sh", cwd="tree/tests", env=programs)
    step(ws, "cli-tests/run.py", f"--zstd={zstd}", f"--datagen={datagen}", cwd="tree/tests")


def test_zstd_passes_its_own_tests_instrumented_and_rebuilt(ws):
    check_both_builds(ws, "libzstd", build_and_test, witness="ZSTD_compressStream2")
