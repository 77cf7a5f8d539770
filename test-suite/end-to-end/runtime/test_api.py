"""cobra_reset() and cobra_snapshot()."""

import errno
import os
import re
import shutil

import pytest
from runtime_programs import (BARE_PLUGIN, PLAIN, PREFIX, SHARED, SOURCES, WRAPPER, assert_batches,
                              build, run_quietly, run_with_warning, waiting)

ARCHIVE = (PREFIX / "lib" / "libcobra_rt.a",)
SHARED_RUNTIME = (f"-L{PREFIX / 'lib'}", "-lcobra_rt", f"-Wl,-rpath,{PREFIX / 'lib'}")

every_link = pytest.mark.parametrize("way", [
    pytest.param((WRAPPER,), id="wrapper"),
    pytest.param((WRAPPER, *SHARED_RUNTIME), id="wrapper_and_shared_runtime"),
    pytest.param((BARE_PLUGIN, *ARCHIVE), id="plugin_and_archive"),
    pytest.param((BARE_PLUGIN, *SHARED_RUNTIME), id="plugin_and_shared_runtime"),
])


def function_names(ws, profile="cobra-profile"):
    return {function["name"] for function in ws.functions(profile)}


@every_link
def test_reset_drops_the_warm_up_and_counting_goes_on_after_a_snapshot(ws, way):
    run_quietly(ws, build("api.c", *way), "drop_warm_up")
    assert_batches(ws, 5, "warm")
    assert_batches(ws, 2, "steady")
    assert_batches(ws, 3)
    assert "warm_up" in function_names(ws, "warm") - function_names(ws)


def test_the_api_works_in_a_static_program(ws):
    run_quietly(ws, build("api.c", WRAPPER, "-static"), "drop_warm_up")
    assert_batches(ws, 2, "steady")
    assert_batches(ws, 3)


@every_link
def test_earlier_runs_stay_in_the_folder_and_out_of_a_snapshot(ws, way):
    for _ in range(3):
        run_quietly(ws, build("api.c", *way), "with_threads")
    assert_batches(ws, 16, "warm")
    assert_batches(ws, 3, "steady")
    assert_batches(ws, 9)


@pytest.mark.parametrize("scenario, batches", [
    ("reset_often", 10),
    ("while_threads_count", 1),
    ("in_signal_handler", 1),
    ("without_descriptors", 1),
])
def test_only_what_follows_the_last_reset_is_kept(ws, scenario, batches):
    run_quietly(ws, build("api.c"), scenario)
    assert_batches(ws, batches)


def libraries():
    return [build("library.c", compiler, *SHARED) for compiler in (WRAPPER, BARE_PLUGIN)]


@pytest.mark.parametrize("way", [(WRAPPER,), (PLAIN, *ARCHIVE), (PLAIN, *SHARED_RUNTIME)],
                         ids=["instrumented", "plain_with_archive", "plain_with_shared_runtime"])
def test_the_api_reaches_loaded_and_unloaded_libraries(ws, way):
    for _ in range(2):
        run_quietly(ws, build("api.c", *way), "with_libraries", *libraries())
    assert_batches(ws, 2, "warm", "library_step")
    assert_batches(ws, 1, "steady", "library_step")
    assert_batches(ws, 2, name="library_step")


def test_reset_reaches_what_a_linked_library_counted_before_the_program_started(ws):
    early = build("library.c", WRAPPER, *SHARED, "-DWORKS_WHEN_LOADED")
    run_quietly(ws, build("api.c", WRAPPER, "-Wl,--no-as-needed", early), "drop_warm_up")
    assert_batches(ws, 1, "warm", "library_step")
    assert_batches(ws, 1, name="library_step")  # the destructor's


def test_the_api_works_in_a_program_that_is_started_through_the_loader(ws):
    program = build("api.c", WRAPPER, *SHARED_RUNTIME)
    (loader,) = re.findall(r"interpreter: (.*)\]", ws.run("llvm-readelf", "-l", program).stdout)
    run_quietly(ws, loader, program, "with_libraries", *libraries())
    assert_batches(ws, 1, "steady")
    assert_batches(ws, 1, name="library_step")


@every_link
def test_a_child_resets_and_snapshots_only_its_own_counts(ws, way):
    run_quietly(ws, build("api.c", *way), "with_child")
    assert_batches(ws, 2, "child")
    assert_batches(ws, 4, "parent")
    assert_batches(ws, 5)


def test_reset_spares_another_live_process(ws):
    with waiting(ws, build("api.c"), "after_waiting", "0"):
        run_quietly(ws, build("api.c"), "reset_often")
        assert_batches(ws, 15)
    assert_batches(ws, 11)


@pytest.mark.parametrize("resets_before", ["0", "1"])
def test_reset_takes_nothing_from_the_successor_of_a_deleted_folder(ws, resets_before):
    with waiting(ws, build("api.c"), "after_waiting", resets_before):
        shutil.rmtree(ws.path / "cobra-profile")
        run_quietly(ws, build("api.c"), "reset_often")
    assert_batches(ws, 10)
    assert_batches(ws, 5, "warm")
    assert_batches(ws, 1, "steady")


@pytest.mark.parametrize("profile", ["cobra-profile", "steady"])
def test_reset_drops_sampled_call_targets(ws, profile):
    run_quietly(ws, build("api.c"), "with_call_targets")
    remarks = ws.run("cobra-cc", f"-fcobra-use={profile}", "-O2", "-Rpass=pgo-icall-prom", "-c",
                     SOURCES / "api.c").stderr
    assert re.findall(r"Promote indirect call to (\w+)", remarks) == ["late_target"]


def test_a_snapshot_needs_no_folder(ws):
    ws.write("cobra-profile", "a file in the folder's place")
    run_with_warning(ws, build("api.c"), "drop_warm_up")
    assert_batches(ws, 5, "warm")
    assert_batches(ws, 2, "steady")


@pytest.mark.parametrize("runtime", [ARCHIVE, SHARED_RUNTIME], ids=["archive", "shared_runtime"])
def test_in_a_plain_build_the_api_does_nothing(ws, runtime):
    run_quietly(ws, build("api.c", PLAIN, *runtime), "drop_warm_up")
    assert not list(ws.path.iterdir())


def test_in_a_feedback_build_the_api_links_and_does_nothing(ws):
    run_quietly(ws, build("api.c"), "drop_warm_up")
    ws.run("cobra-cc", "-fcobra-use=steady", "-O2", SOURCES / "api.c", "-o", "optimised")
    (ws.path / "empty").mkdir()
    run_quietly(ws, ws.path / "optimised", "drop_warm_up", cwd="empty")
    assert not list((ws.path / "empty").iterdir())


def test_the_header_serves_cxx(ws):
    run_quietly(ws, "cobra-c++", "-fcobra-generate", SOURCES / "api.cc", "-o", "program")
    run_quietly(ws, "./program")
    assert ws.entries("counted", "snapshot") == 1


@pytest.mark.parametrize("arguments, code", [
    pytest.param([], errno.EINVAL, id="null"),
    pytest.param([""], errno.ENOENT, id="empty"),
    pytest.param(["absent/file"], errno.ENOENT, id="missing_folder"),
    pytest.param(["old/file"], errno.ENOTDIR, id="below_a_file"),
    pytest.param(["cobra-profile"], errno.EISDIR, id="folder"),
    pytest.param(["fifo"], errno.EINVAL, id="fifo"),
    pytest.param(["link"], errno.EINVAL, id="link"),
    pytest.param(["x" * 5000], errno.ENAMETOOLONG, id="long"),
    pytest.param(["old", "100"], errno.EFBIG, id="size_limit"),
])
def test_a_failed_snapshot_sets_errno_and_changes_nothing(ws, arguments, code):
    old = ws.write("old", "kept")
    os.mkfifo(ws.path / "fifo")
    (ws.path / "link").symlink_to("old")
    assert run_quietly(ws, build("api.c"), "snapshot_to", *arguments) == f"-1 {code}\n"
    assert {path.name for path in ws.path.iterdir()} == {"cobra-profile", "fifo", "link", "old"}
    assert old.read_text() == "kept"
    assert_batches(ws, 1)


def test_a_snapshot_replaces_a_file_and_steps_past_a_planted_temporary(ws):
    ws.write("out", "old")
    (ws.path / "out.0.new").symlink_to("victim")
    assert run_quietly(ws, build("api.c"), "snapshot_to", "out") == "0 0\n"
    assert not (ws.path / "victim").exists()
    assert_batches(ws, 1, "out")
