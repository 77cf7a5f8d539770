"""However a process ends, its counts are exact and its exit status is its own."""

import resource
import signal

import pytest
from runtime_programs import WRAPPER, assert_batches, both_ways, build, run_quietly

OWN_STATUS = 7

# The scenario, the status, and the batches with the constructor's one.
ENDINGS = [
    ("by_return", 0, 2),
    ("by_exit", OWN_STATUS, 2),
    ("by_immediate_exit", OWN_STATUS, 2),
    ("by_quick_exit", OWN_STATUS, 2),
    ("by_abort", -signal.SIGABRT, 2),
    ("by_crash", -signal.SIGSEGV, 2),
    ("by_stack_overflow", -signal.SIGSEGV, 2),
    (f"by_signal {signal.SIGTERM:d}", -signal.SIGTERM, 2),
    (f"by_signal {signal.SIGKILL:d}", -signal.SIGKILL, 2),
    ("by_exec", OWN_STATUS, 2),
    ("by_exec_of_itself", OWN_STATUS, 3),
    ("by_pthread_exit", 0, 2),
    ("with_threads_running", OWN_STATUS, 4),
    ("with_exit_handlers", 0, 3),
    ("inside_signal_handler", OWN_STATUS, 2),
]


@pytest.fixture(autouse=True)
def no_core_dumps():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@both_ways
@pytest.mark.parametrize("scenario, status, batches", ENDINGS)
def test_counts_and_status_survive_the_ending(ws, compiler, scenario, status, batches):
    run_quietly(ws, build("endings.c", compiler), *scenario.split(), status=status)
    assert_batches(ws, batches)


@pytest.mark.parametrize("flag", ["-static", "-static-pie", "-no-pie", "-O0"])
def test_endings_add_up_in_other_kinds_of_executable(ws, flag):
    for scenario, status, _ in ENDINGS:
        run_quietly(ws, build("endings.c", WRAPPER, flag), *scenario.split(), status=status)
    assert_batches(ws, sum(batches for _, _, batches in ENDINGS))


@both_ways
def test_a_fault_in_an_endless_loop_keeps_every_completed_turn(ws, compiler):
    program = build("endings.c", compiler)
    run_quietly(ws, program, "by_fault_in_endless_loop", 1234, status=-signal.SIGSEGV)
    assert ws.entries("march") == 1
    assert sum(ws.path_counts("march")) == 1234


@both_ways
def test_a_kill_in_an_endless_loop_leaves_at_most_one_turn_unfinished(ws, compiler):
    begun = int(run_quietly(ws, build("endings.c", compiler), "by_kill_in_endless_loop"))
    assert ws.entries("spin") == 1
    assert sum(ws.path_counts("spin")) in (begun - 1, begun)
