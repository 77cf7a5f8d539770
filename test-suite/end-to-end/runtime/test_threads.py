"""Counts are exact under any number of threads, and a thread's first count disturbs nothing."""

import pytest
from runtime_programs import (BATCH, PLAIN, PREFIX, WRAPPER, assert_batches, blocks_used, both_ways,
                              build, run_quietly, run_with_warning)

# A thread that has been joined may not yet be dead to the kernel, and keeps its block till then.
FEW_BLOCKS = 32


def first_count(compiler, *flags):
    """A plain program with one instrumented file. Lazy binding would need a large stack."""
    probed = build("probed.c", compiler, "-c", *flags)
    runtime = [PREFIX / "lib" / "libcobra_rt.a"] if compiler == WRAPPER else []
    return build("first_count.c", PLAIN, probed, *runtime, "-Wl,-z,now")


@both_ways
@pytest.mark.parametrize("threads, batches", [(16, 2000), (300, 1)])
def test_threads_that_run_at_once_lose_no_count(ws, compiler, threads, batches):
    run_quietly(ws, build("threads.c", compiler), "contend", threads, batches)
    assert_batches(ws, threads * batches)
    assert blocks_used(ws) == 1 + threads


def test_memory_follows_the_live_threads_among_fifty_thousand(ws):
    growth_in_kib = int(run_quietly(ws, build("threads.c"), "churn", 50_000))
    assert_batches(ws, 8 + 50_000 // BATCH)
    assert blocks_used(ws) <= FEW_BLOCKS
    assert growth_in_kib < 1024


@both_ways
def test_a_dead_threads_block_goes_to_a_thread_on_another_stack(ws, compiler):
    run_quietly(ws, build("threads.c", compiler), "on_fresh_stacks", 200)
    assert_batches(ws, 200)
    assert blocks_used(ws) <= FEW_BLOCKS


def test_counts_in_the_last_round_of_key_destructors_are_kept(ws):
    run_quietly(ws, build("threads.c"), "in_key_destructors", 4)
    assert_batches(ws, 4)


def test_a_cancelled_thread_keeps_its_counts(ws):
    run_quietly(ws, build("threads.c"), "cancelled")
    assert_batches(ws, 6)


@both_ways
def test_a_first_count_is_no_cancellation_point(ws, compiler):
    run_quietly(ws, first_count(compiler), "with_cancel_pending")
    assert_batches(ws, 1)


@both_ways
@pytest.mark.parametrize("flag", ["-O2", "-O0", "-fPIC"])
def test_slow_paths_keep_arguments_and_errno(ws, compiler, flag):
    run_quietly(ws, first_count(compiler, flag), "with_arguments")
    entries = {function["name"]: function["entries"] for function in ws.functions()}
    entries.pop("spell_quads", None)  # needs AVX
    assert entries == {"spell_integers": 1, "spell_doubles": 1, "spell_pairs": 3, "spell_list": 1,
                       "sample_then_spell": 2}


@both_ways
def test_slow_paths_that_fail_keep_arguments_and_errno(ws, compiler):
    ws.write("cobra-profile", "a file in the folder's place")
    run_with_warning(ws, first_count(compiler), "with_arguments")


@both_ways
@pytest.mark.parametrize("flag", ["-O2", "-O0"])
def test_a_first_count_fits_on_a_small_signal_stack(ws, compiler, flag):
    run_quietly(ws, first_count(compiler, flag), "in_signal_handler")
    assert_batches(ws, 2)


@both_ways
def test_a_handler_may_interrupt_a_first_count(ws, compiler):
    run_quietly(ws, first_count(compiler), "interrupted", 500)
    assert_batches(ws, 500)
    assert ws.entries("spell_integers") == 500


def test_a_first_count_keeps_the_signal_mask(ws):
    run_quietly(ws, first_count(WRAPPER), "with_signal_mask")
    assert_batches(ws, 1)


def test_a_block_taken_in_a_vfork_child_stays_with_its_thread(ws):
    run_quietly(ws, first_count(WRAPPER), "in_vfork_child")
    assert_batches(ws, 3)
    assert blocks_used(ws) == 3
