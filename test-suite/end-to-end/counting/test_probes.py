"""Probes find their thread's counters in any image, at any time, and after any call."""

import re
import signal

import pytest
from plugin_checks import Feedback, target_hash
from runtime_programs import BARE_PLUGIN, PLAIN, SHARED, WRAPPER, build, run_quietly
from workspace import CASES

PROBES = CASES / "probes"
LINKERS = ["-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld"]
MAIN = "int run(void); int main(void) { return run(); }"
# Too large for the static TLS that the loader has to spare.
LARGE_TLS = "_Thread_local char large[1 << 16];"


def load(ws, library):
    run_quietly(ws, build(PROBES / "host.c", PLAIN), library)


def tls_size(ws, image):
    segment = re.search(r"TLS(?: +\S+){4} +(\S+)", ws.run("readelf", "-lW", image).stdout)
    return int(segment[1], 16)


@pytest.mark.parametrize("flags", [["-fcobra-sampled", "-fcobra-memory"], ["-fcobra-paths=k:2"]])
def test_thread_local_storage_does_not_grow_with_the_files(ws, flags):
    files = [ws.write(f"{name}.c", f"int {name}(int *p) {{ return *p; }}") for name in "abc"]
    ws.run(*WRAPPER, *flags, *SHARED, *files, "-o", "library.so")
    assert tls_size(ws, "library.so") == 32


def assert_fibre_counts(ws):
    assert ws.path_counts("work")[0] == 9 * (300000 - 1)


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O2", "-fPIC"], ["-flto", LINKERS[2]]])
def test_a_fibre_that_changes_threads_loses_no_count(ws, flags):
    ws.run(*WRAPPER, *flags, PROBES / "fibre.c", ws.write("main.c", MAIN), "-o", "program")
    run_quietly(ws, "./program")
    assert_fibre_counts(ws)


@pytest.mark.parametrize("linker", LINKERS)
def test_a_library_with_dynamic_storage_counts_exactly(ws, linker):
    sources = PROBES / "fibre.c", ws.write("large.c", LARGE_TLS)
    ws.run(*WRAPPER, "-O2", linker, *SHARED, *sources, "-o", "library.so")
    load(ws, "./library.so")
    assert_fibre_counts(ws)


@pytest.mark.parametrize("mode, code", [
    ("sampled", "-fPIE"), ("sampled", "-fPIC"), ("memory", "-fPIC"), ("paths=k:2", "-fPIC"),
    ("paths=trace:ring", "-fPIC"),
])
def test_a_fibre_outlives_its_threads_in_every_mode(ws, mode, code):
    sources = PROBES / "fibre.c", ws.write("main.c", MAIN)
    ws.run(*WRAPPER, "-O2", code, f"-fcobra-{mode}", *sources, "-o", "program")
    run_quietly(ws, "./program")


@pytest.mark.parametrize("compiler, linker", zip([WRAPPER, WRAPPER, BARE_PLUGIN], LINKERS))
def test_a_library_counts_while_it_is_relocated(ws, compiler, linker):
    helper = ws.write("helper.c", """
        static volatile int two = 2;
        __attribute__((visibility("hidden"))) int level(void) { return 4 / two; }
    """)
    chooser = ws.write("chooser.c", """
        __attribute__((visibility("hidden"))) int level(void);
        static int zero(void) { return 0; }
        static void *choose(void) { return level() ? zero : 0; }
        int chosen(void) __attribute__((ifunc("choose")));
        int (*volatile pointer)(void) = chosen;
        int run(void) { return pointer(); }
    """)
    ws.run(*compiler, "-O2", linker, "-Wl,-z,now", *SHARED, helper, chooser, "-o", "library.so")
    ws.run("clang", ws.write("main.c", MAIN), "./library.so", "-o", "program")
    run_quietly(ws, "./program")
    at_start = ws.entries("level")
    load(ws, "./library.so")
    assert ws.entries("level") > at_start > 0


def test_a_long_loop_loses_at_most_its_last_strip(ws):
    ws.run(build(PROBES / "long_loop.c"), "past the end", status=-signal.SIGSEGV)
    assert ws.entries("sum") == 1
    assert 2**20 - 16384 <= sum(ws.path_counts("sum")) <= 2**20


def test_strips_change_no_result_and_no_count(ws):
    run_quietly(ws, build(PROBES / "long_loop.c"))
    assert sum(ws.path_counts("sum")) == 3 * sum(range(16383, 16387)) + 8


@pytest.mark.parametrize("flags", [
    ["-fsanitize=kcfi", "-fpatchable-function-entry=7,3"],
    ["-fsanitize=cfi-icall", "-flto", "-fcf-protection", LINKERS[2]],
    ["-fno-pic", "-no-pie"],
])
def test_call_targets_are_found_behind_hardening_and_stubs(ws, flags):
    library = ws.write("far.c", "int far(int x) { return x - 1; }")
    hardening = flags if "-fsanitize=kcfi" in flags else []
    ws.run(*WRAPPER, "-O2", *hardening, *SHARED, library, "-o", "library.so")
    source = ws.write("main.c", """
        int far(int);
        int near(int x) { return x + 1; }
        int main(void) {
            int (*volatile target)(int), sum = 0;
            for (int i = 0; i < 100; i++) {
                target = i % 2 ? far : near;
                sum = target(sum);
            }
            return sum;
        }
    """)
    ws.run(*WRAPPER, "-O2", *flags, source, "./library.so", "-o", "program")
    run_quietly(ws, "./program")
    targets = Feedback(ws, source, *flags, "-mllvm", "-disable-icp").recorded_targets("main")
    assert set(targets) == {target_hash("far"), target_hash("near")}
