"""The runtime's scenarios are clean under the sanitizers, and keep their counts."""

import pytest
from runtime_programs import (PLAIN, SHARED, WRAPPER, assert_batches, both_ways, build, build_core,
                              run_quietly)

THREAD = "-fsanitize=thread"

# The thread sanitizer itself cannot follow the last round of key destructors.
THREAD_SCENARIOS = [
    ("contend 16 20", 320),
    ("churn 1000", 9),
    ("on_fresh_stacks 20", 20),
    ("in_key_destructors 2", 2),
    ("cancelled", 6),
]


@pytest.fixture(autouse=True)
def sanitizer_options(ws):
    ws.env["TSAN_OPTIONS"] = "atexit_sleep_ms=0"
    ws.env["ASAN_OPTIONS"] = "detect_leaks=0"  # it needs ptrace, which a container may forbid


def run_thread_scenarios(ws, program):
    for scenario, _ in THREAD_SCENARIOS:
        run_quietly(ws, program, *scenario.split())
    assert_batches(ws, sum(batches for _, batches in THREAD_SCENARIOS))


@both_ways
@pytest.mark.parametrize("flag", [THREAD, "-fsanitize=address,undefined"])
def test_threads_are_clean(ws, compiler, flag):
    run_thread_scenarios(ws, build("threads.c", compiler, flag))


def test_the_core_itself_is_clean_under_the_thread_sanitizer(ws):
    """The sanitizer follows the core's lock, and so checks every access to the shared records."""
    program = build("threads.c", WRAPPER, THREAD, *build_core(THREAD))
    assert "__tsan_" in ws.run("llvm-objdump", "--disassemble-symbols=cobra_block_add",
                               program).stdout
    run_thread_scenarios(ws, program)


def test_forks_and_the_spare_are_clean_under_the_thread_sanitizer(ws):
    program = build("confined.c", WRAPPER, THREAD, *build_core(THREAD))
    for kind in ["threads", "children"]:
        run_quietly(ws, program, "with_no_file_size", kind, 8)
    assert_batches(ws, 34)


def test_the_api_is_clean_under_the_thread_sanitizer(ws):
    program = build("api.c", WRAPPER, THREAD, *build_core(THREAD))
    run_quietly(ws, program, "with_threads")
    run_quietly(ws, program, "while_threads_count")
    assert_batches(ws, 4)


def test_libraries_are_clean_under_the_thread_sanitizer(ws):
    library = build("library.c", WRAPPER, THREAD, *SHARED)
    run_quietly(ws, build("loader.c", PLAIN, THREAD), "unload_under_threads", library)
    assert_batches(ws, 8, name="library_step")
