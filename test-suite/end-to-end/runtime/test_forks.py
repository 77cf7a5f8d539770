"""Fork neither loses nor doubles a count, even once the process can no longer open files."""

import ctypes

import pytest
from runtime_programs import (assert_batches, blocks_used, both_ways, build, in_namespaces,
                              needs_root, run_quietly, run_with_warning, waiting)

SPARE_BLOCKS = 128  # for a small program
workers = pytest.mark.parametrize("kind", ["threads", "children"])
needs_underscore_fork = pytest.mark.skipif(not hasattr(ctypes.CDLL(None), "_Fork"),
                                           reason="this libc has no _Fork")


@both_ways
@pytest.mark.parametrize("scenario, batches, live_at_once", [
    ("once", 5, 2),
    ("prefork", 17, 9),
    ("one_after_another", 100, 2),
    ("by_vfork", 7, 3),
    ("by_posix_spawn", 3, 2),
    ("from_second_thread", 7, 4),
    ("with_fork_handlers", 4, 2),
    ("by_system_call", 4, 2),
    ("by_clone", 4, 2),
    pytest.param("by_underscore_fork", 4, 2, marks=needs_underscore_fork),
    pytest.param("without_handlers", 6, 3, marks=needs_underscore_fork),
])
def test_each_process_counts_in_storage_of_its_own(ws, compiler, scenario, batches, live_at_once):
    run_quietly(ws, build("forks.c", compiler), scenario)
    assert_batches(ws, batches)
    assert blocks_used(ws) == live_at_once


def test_a_path_open_at_a_fork_is_finished_by_both_processes(ws):
    run_quietly(ws, build("forks.c"), "once")
    assert ws.entries("straddle") == 1
    assert ws.entries("main") == 1
    assert 2 in ws.path_counts("straddle")


@both_ways
def test_a_daemon_counts_in_the_folder_where_it_started(ws, compiler):
    run_quietly(ws, build("forks.c", compiler), "daemonise")
    assert_batches(ws, 9)


@both_ways
def test_forking_while_other_threads_start_neither_hangs_nor_loses(ws, compiler):
    run_quietly(ws, build("forks.c", compiler), "while_threads_start")
    assert_batches(ws, 2 * 25 * 8 + 50 * 4)


def assert_four_workers_counted(ws):
    assert_batches(ws, 9)
    assert blocks_used(ws) == 5


@needs_root
@both_ways
@workers
def test_workers_count_after_privileges_are_dropped(ws, compiler, kind):
    run_quietly(ws, build("confined.c", compiler), "as_nobody", kind, 4)
    assert_four_workers_counted(ws)


@workers
def test_workers_count_in_a_chroot_and_write_nothing_there(ws, kind):
    run_quietly(ws, *in_namespaces(ws, "--mount"), build("confined.c"), "in_chroot", kind, 4,
                env={"COBRA_PROFILE": str(ws.path / "cobra-profile")})
    assert_four_workers_counted(ws)
    assert not list((ws.path / "jail").iterdir())


@both_ways
@workers
@pytest.mark.parametrize("scenario", ["without_descriptors", "with_no_file_size"])
def test_workers_count_at_a_resource_limit(ws, compiler, scenario, kind):
    run_quietly(ws, build("confined.c", compiler), scenario, kind, 4)
    assert_four_workers_counted(ws)


def test_a_dead_childs_spare_block_is_used_again(ws):
    run_quietly(ws, build("confined.c"), "without_descriptors", "successors", 2 * SPARE_BLOCKS)
    assert_batches(ws, 1 + 4 * SPARE_BLOCKS)
    assert blocks_used(ws) == 2


def test_later_runs_add_to_the_same_spare(ws):
    for _ in range(3):
        run_quietly(ws, build("confined.c"), "without_descriptors", "threads", 100)
    assert_batches(ws, 3 * 201)
    assert len(list(ws.path.glob("cobra-profile/*.spare"))) == 1


def test_a_daemon_keeps_the_spare_of_the_process_that_started_it(ws):
    with waiting(ws, build("confined.c"), "as_daemon"):
        run_quietly(ws, build("confined.c"), "without_descriptors", "threads", 1)
    assert len(list(ws.path.glob("cobra-profile/*.spare"))) == 2


def test_a_program_takes_its_files_over_from_itself_after_exec(ws):
    run_quietly(ws, build("forks.c"), "by_exec")
    assert_batches(ws, 2)
    assert blocks_used(ws) == 1


def test_a_child_in_a_pid_namespace_does_not_take_a_live_spare_block(ws):
    in_namespaces(ws, "--pid", "--fork")  # as the program will
    program = build("confined.c")
    run_quietly(ws, *in_namespaces(ws, "--mount"), program, "without_descriptors", "sandboxed", 2)
    assert_batches(ws, 5)
    assert blocks_used(ws) == 3


@both_ways
def test_past_the_spare_workers_share_counters_with_one_warning(ws, compiler):
    warning = run_with_warning(ws, build("confined.c", compiler), "past_the_spare", 140)
    assert "too many open files" in warning and "share counters" in warning
    assert_batches(ws, 142)
    assert blocks_used(ws) == 1 + SPARE_BLOCKS


def test_a_thread_with_no_address_space_left_has_counters_of_its_own(ws):
    run_quietly(ws, build("confined.c"), "without_address_space")
    assert_batches(ws, 2)
    assert blocks_used(ws) == 3  # with the file that it could not map
