"""Where the profile goes, and how runs, processes and readers share its folder."""

import contextlib
import os
import shutil
import socket
import subprocess

import pytest
from runtime_programs import (BATCH, SOURCES, WRAPPER, assert_batches, blocks_used, both_ways,
                              build, in_namespaces, needs_root, run_quietly, run_with_warning,
                              waiting)

NOBODY = 65534
suffixes = pytest.mark.parametrize("suffix", ["units", "counts", "spare"])


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def sizes(ws):
    return {path.name: path.stat().st_size for path in ws.path.glob("cobra-profile/*")}


def run_once(ws, compiler=WRAPPER, **options):
    run_quietly(ws, build("guest.c", compiler), "one_batch", **options)


@both_ways
def test_the_variable_names_a_folder_that_is_made_with_its_parents(ws, compiler):
    run_once(ws, compiler, env={"COBRA_PROFILE": "a b/ü//100%/"})
    run_once(ws, compiler, env={"COBRA_PROFILE": str(ws.path / "a b/ü/100%")}, cwd="a b")
    assert names(ws.path) == ["a b"]
    assert_batches(ws, 2, "a b/ü/100%")


def test_an_empty_variable_is_no_variable(ws):
    run_once(ws, env={"COBRA_PROFILE": "", "COBRA_PROFILES": "other"})
    assert names(ws.path) == ["cobra-profile"]


def test_the_variable_overrides_the_folder_of_the_flag(ws):
    compiler = ("cobra-cc", "-fcobra-generate=built-in")
    run_once(ws, compiler)
    run_once(ws, compiler, env={"COBRA_PROFILE": "chosen"})
    assert names(ws.path) == ["built-in", "chosen"]
    assert_batches(ws, 1, "built-in")
    assert_batches(ws, 1, "chosen")


@both_ways
def test_host_and_process_id_are_expanded_in_a_child_too(ws, compiler):
    env = {"COBRA_PROFILE": "runs/%h-%p"}
    ids = run_quietly(ws, build("guest.c", compiler), "print_process_ids", env=env).split()
    parent, child = (f"{socket.gethostname()}-{pid}" for pid in ids)
    assert names(ws.path / "runs") == sorted([parent, child])
    assert_batches(ws, 2, f"runs/{parent}")
    assert_batches(ws, 1, f"runs/{child}")
    assert_batches(ws, 3, "runs")


@both_ways
def test_the_folder_is_settled_at_start_up(ws, compiler):
    run_quietly(ws, build("guest.c", compiler), "change_directory")
    assert names(ws.path) == ["cobra-profile", "elsewhere"]
    assert names(ws.path / "elsewhere") == []
    assert_batches(ws, 9)
    assert blocks_used(ws) == len(list(ws.path.glob("cobra-profile/*.counts")))


def test_a_thousand_runs_add_up_in_the_space_of_ten(ws):
    loop = 'for run in $(seq $1); do "$0" one_batch; done'
    run_quietly(ws, "sh", "-ec", loop, build("guest.c"), 10)
    after_ten = sizes(ws)
    run_quietly(ws, "sh", "-ec", loop, build("guest.c"), 990)
    assert_batches(ws, 1000)
    assert sizes(ws) == after_ten


def test_runs_in_new_pid_namespaces_take_over_each_others_files(ws):
    command = [*in_namespaces(ws, "--pid", "--fork"), build("guest.c"), "one_batch"]
    run_quietly(ws, *command)
    after_one = sizes(ws)
    for _ in range(20):
        run_quietly(ws, *command)
    assert_batches(ws, 21)
    assert sizes(ws) == after_one


def test_runs_in_new_containers_keep_the_folder_bounded(ws):
    """A file may have to wait until the kernel uses its namespace's number again."""
    container = in_namespaces(ws, "--pid", "--ipc", "--fork", "--mount-proc")
    script = 'readlink /proc/self/ns/ipc; "$0" one_batch'
    numbers = {run_quietly(ws, *container, "sh", "-c", script, build("guest.c")) for _ in range(40)}
    assert_batches(ws, 40)
    assert blocks_used(ws) <= len(numbers) + 1  # two tokens are alike once in 4,096 times


def test_a_process_that_nobody_has_reaped_holds_no_file(ws):
    with subprocess.Popen([build("guest.c"), "one_batch"], cwd=ws.path, env=ws.env) as first:
        os.waitid(os.P_PID, first.pid, os.WEXITED | os.WNOWAIT)
        run_once(ws)
    assert_batches(ws, 2)
    assert blocks_used(ws) == 1


def test_processes_that_start_at_once_in_a_new_folder_lose_nothing(ws):
    script = 'seq 64 | xargs -P 64 -n 1 "$0" with_workers'
    run_quietly(ws, "sh", "-ec", script, build("guest.c"))
    assert_batches(ws, 64 * 9)
    assert not list(ws.path.glob("cobra-profile/*.new"))


@pytest.mark.parametrize("namespaces", ["", "--pid", "--pid --ipc"])
def test_sixty_four_live_processes_share_a_folder(ws, namespaces):
    container = in_namespaces(ws, *namespaces.split(), "--kill-child") if namespaces else []
    command = [*container, build("guest.c"), "wait_for_others"]
    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(waiting(ws, *command)) for _ in range(64)]
    assert len({process.output for process in processes}) == (1 if namespaces else 64)
    assert_batches(ws, 128)
    assert blocks_used(ws) == 64


@both_ways
def test_a_running_servers_profile_can_be_read_and_used(ws, compiler):
    with waiting(ws, build("guest.c", compiler), "serve"):
        assert_batches(ws, 1)
        ir = run_quietly(ws, "cobra-cc", "-fcobra-use=cobra-profile", "-O2", "-S", "-emit-llvm",
                         SOURCES / "guest.c", "-o", "-")
        assert f'"function_entry_count", i64 {BATCH}}}' in ir
    assert_batches(ws, 5)


def test_a_busy_servers_counts_never_go_back(ws):
    with waiting(ws, build("guest.c"), "serve_busily") as server:
        readings = [ws.entries("step") for _ in range(20)]
    assert readings == sorted(readings)
    assert_batches(ws, int(server.output))


def test_a_deleted_folder_is_made_again_for_new_threads(ws):
    with waiting(ws, build("guest.c"), "serve") as server:
        shutil.rmtree(ws.path / "cobra-profile")
    assert server.errors == ""
    assert_batches(ws, 4)


def test_a_deleted_working_directory_is_not_made_again(ws):
    (ws.path / "scratch").mkdir()
    with waiting(ws, build("guest.c"), "serve", cwd="scratch"):
        shutil.rmtree(ws.path / "scratch")
    assert names(ws.path) == []


def test_a_renamed_working_directory_keeps_its_profile(ws):
    (ws.path / "old").mkdir()
    with waiting(ws, build("guest.c"), "serve", cwd="old"):
        (ws.path / "old").rename(ws.path / "new")
    assert names(ws.path) == ["new"]
    assert_batches(ws, 5, "new/cobra-profile")


def move_out(ws, suffix):
    """Runs once, and moves one of the files to "victim". Returns its old path and its content."""
    run_once(ws)
    (path,) = ws.path.glob(f"cobra-profile/*.{suffix}")
    return path, path.rename(ws.path / "victim").read_bytes()


@suffixes
def test_no_file_is_written_through_a_symbolic_link(ws, suffix):
    path, content = move_out(ws, suffix)
    path.symlink_to(ws.path / "victim")
    run_once(ws)
    assert (ws.path / "victim").read_bytes() == content
    assert [new for new in path.parent.glob(f"*.{suffix}") if not new.is_symlink()]


def test_no_file_is_written_through_a_hard_link(ws):
    path, content = move_out(ws, "counts")
    os.link(ws.path / "victim", path)
    run_once(ws)
    assert (ws.path / "victim").read_bytes() == content
    assert_batches(ws, 2)


@suffixes
@pytest.mark.parametrize("plant", [lambda path: path.symlink_to("../absent"), os.mkfifo],
                         ids=["dangling_link", "fifo"])
def test_a_planted_name_is_passed_over_and_the_folder_does_not_grow(ws, suffix, plant):
    path, _ = move_out(ws, suffix)
    plant(path)
    run_once(ws)
    after_one = names(path.parent)
    run_once(ws)
    assert names(path.parent) == after_one
    assert not (ws.path / "absent").exists()
    assert_batches(ws, 2 if suffix == "counts" else 3)


def test_the_users_own_link_to_a_folder_is_followed(ws):
    (ws.path / "real").mkdir()
    (ws.path / "cobra-profile").symlink_to("real")
    run_once(ws)
    assert_batches(ws, 1, "real")


@needs_root
@pytest.mark.parametrize("folder", ["link", "link/below"])
def test_another_users_link_to_a_folder_is_refused(ws, folder):
    (ws.path / "victim").mkdir()
    (ws.path / "link").symlink_to("victim")
    os.lchown(ws.path / "link", NOBODY, NOBODY)
    warning = run_with_warning(ws, build("guest.c"), "one_batch", env={"COBRA_PROFILE": folder})
    assert "symbolic link" in warning
    assert names(ws.path / "victim") == []


@needs_root
def test_another_users_counts_are_not_adopted(ws):
    run_once(ws)
    (path,) = ws.path.glob("cobra-profile/*.counts")
    os.chown(path, NOBODY, NOBODY)
    run_once(ws)
    assert_batches(ws, 2)
    assert blocks_used(ws) == 2


@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: bytes(len(data))],
                         ids=["cut", "zeroed"])
def test_a_damaged_file_of_counts_is_left_as_it_is(ws, damage):
    path, content = move_out(ws, "counts")
    path.write_bytes(damage(content))
    run_once(ws)
    assert path.read_bytes() == damage(content)
    path.unlink()
    assert_batches(ws, 1)
