"""The programs and scripts of zstd's `make -C tests test`.

That target compiles the library anew for most programs, so here all link one CMake build of it.
The random tests run for seconds, not minutes, and they and playTests.sh leave out huge inputs.
"""

from shipped_tests import JOBS, check_both_builds, step

SHORT = ["-s1", "-T2s"]
CONFIGURE = [
    *("cmake", "-S", "build/cmake", "-B", "out", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None"),
    *("-DZSTD_BUILD_TESTS=ON", "-DZSTD_BUILD_SHARED=OFF"),
    "-DZSTD_LEGACY_LEVEL=4",  # the oldest format that the `legacy` test reads
]
CMAKE_PROGRAMS = ["zstd", "datagen", "fullbench", "fuzzer", "zstreamtest"]
OTHER_PROGRAMS = ["invalidDictionaries", "legacy", "decodecorpus", "poolTests"]
COMPILE = ["cobra-cc", "-DZSTD_MULTITHREAD", "-pthread", "-Ilib", "-Iprograms"]
COMPILE += [f"-Ilib/{folder}" for folder in ("common", "compress", "dictBuilder", "legacy")]
SUPPORT = ["programs/util.c", "programs/timefn.c", "out/lib/libzstd.a", "-lm"]
RUNS = [
    ["./fullbench", "-i0", "-B1000000"],
    ["./fuzzer", "--no-big-tests", *SHORT],
    ["./zstreamtest", "--no-big-tests", *SHORT],
    ["./zstreamtest", "--no-big-tests", "--newapi", "-t1", *SHORT],
    ["./invalidDictionaries"],
    ["./legacy"],
    ["./decodecorpus", "-t", *SHORT],
    ["./poolTests"],
]


def build_and_test(ws, cflags):
    step(ws, *CONFIGURE, f"-DCMAKE_C_FLAGS={cflags} -DDEBUGLEVEL=1")
    step(ws, "ninja", JOBS, "-C", "out", *CMAKE_PROGRAMS)
    for name in OTHER_PROGRAMS:
        sources = [f"tests/{name}.c", *SUPPORT]
        step(ws, *COMPILE, *cflags.split(), *sources, "-o", f"out/tests/{name}")
    for argv in RUNS:
        step(ws, *argv, cwd="tree/out/tests")
    zstd, datagen = ws.path / "tree/out/programs/zstd", ws.path / "tree/out/tests/datagen"
    programs = {"ZSTD_BIN": str(zstd), "DATAGEN_BIN": str(datagen)}
    step(ws, "./playTests.sh", cwd="tree/tests", env=programs)
    step(ws, "cli-tests/run.py", f"--zstd={zstd}", f"--datagen={datagen}", cwd="tree/tests")


def test_zstd_passes_its_own_tests_instrumented_and_rebuilt(ws):
    check_both_builds(ws, "libzstd", build_and_test, witness="ZSTD_compressStream2")
