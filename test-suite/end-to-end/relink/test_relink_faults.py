"""Whatever goes wrong around it, an adaptive program runs on; and only its owner can change it."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from adaptive_programs import (ADAPTIVE, PATIENCE, SOURCES, adaptable, asker,  # noqa: F401
                               await_events, copy_of_cobra, events, has_ended, running, wait_for,
                               worker)
from runtime_programs import PLAIN, build, in_namespaces, needs_root

NOBODY = 65534
UNATTENDED = {"COBRA_ADAPT": "1"}
HANG = 'echo $$ $PPID > "$0.new"; mv "$0.new" "$0.ids"; exec sleep 1000'


def assert_runs_on(host, why):
    assert why in await_events(host.ws, "error")[0]["reason"]
    assert host.ask("?") == "old" and host.ask("c") == "none"
    assert not events(host.ws, "switch")


def hung_helpers(prefix):
    """The ids of the compiler and of the process that started it."""
    ids = prefix / "bin/cobra-cc.ids"
    wait_for(ids.exists)
    return list(map(int, ids.read_text().split()))


@pytest.mark.parametrize("script, why", [
    ("kill -SEGV $$", "the compiler crashed"),
    ("kill -KILL $$", "the compiler was killed"),
    ("echo out of luck; exit 1", "the compiler failed: out of luck"),
])
def test_a_compiler_that_dies_is_logged(ws, script, why):
    copy_of_cobra(ws, script)
    with running(ws, worker(), env=UNATTENDED) as host:
        assert_runs_on(host, why)


@pytest.mark.parametrize("file, why", [
    ("bin/cobra-cc", "the compiler is missing"),
    ("bin/cobra-opt", "cobra-opt is missing"),
    ("lib/libcobra_adapt.so", "COBRA and its compiler are missing"),
])
def test_a_missing_part_is_logged(ws, file, why):
    (copy_of_cobra(ws) / file).unlink()
    with running(ws, worker(), env=UNATTENDED) as host:
        assert_runs_on(host, why)


def test_a_compiler_that_hangs_is_ended(ws):
    prefix = copy_of_cobra(ws, HANG)
    with running(ws, worker()) as host:
        assert "longer" in host.relink("--timeout=1", command=prefix / "bin/cobra-opt", status=1)
        assert_runs_on(host, "the compiler was stopped after 1 s")


def test_helpers_are_unseen_have_no_socket_and_end_after_the_host(ws):
    prefix = copy_of_cobra(ws, HANG)
    with running(ws, worker(), env=UNATTENDED) as host:
        helpers = hung_helpers(prefix)
        assert host.ask("c") == "none"
        assert sorted(os.listdir(f"/proc/{host.pid}/fd")) == ["0", "1", "2"]
        assert all(os.getpriority(os.PRIO_PROCESS, pid) >= 5 for pid in helpers)
        sockets = ws.run("find", f"/proc/{helpers[1]}/fd", "-lname", "socket:*", status=None)
        assert not sockets.stdout
    wait_for(lambda: all(map(has_ended, helpers)))
    assert not os.listdir(ws.path / "tmp") and not events(ws, "error")


def test_a_killed_watcher_takes_its_compiler_along_and_leaves_the_way_free(ws):
    prefix = copy_of_cobra(ws, HANG)
    with running(ws, worker(), env=UNATTENDED) as host:
        compiler, watcher = hung_helpers(prefix)
        os.kill(watcher, signal.SIGKILL)
        wait_for(lambda: has_ended(compiler))
        assert "kept version" in host.relink()
        # This one settles on the program's own code, and then ends in the midst of a trial.
        ws.run(asker(), host.pid, "swap", 3)
        wait_for(lambda: host.ask("?") == "old")


def test_a_full_disk_is_logged(ws):
    unshare, mount = in_namespaces(ws, "--mount"), "mount -t tmpfs -o size=8k,mode=700 none tmp"
    if ws.run(*unshare, "sh", "-c", mount, status=None).returncode or os.geteuid():
        pytest.skip("this user cannot mount a file system, and sample what runs in it")
    command = *unshare, "sh", "-ec", f'{mount}; exec "$0"', worker()
    with running(ws, *command, env=UNATTENDED) as host:
        assert_runs_on(host, "No space left")


def test_a_folder_that_others_can_write_is_not_used(ws):
    (ws.path / "tmp").chmod(0o777)
    with running(ws, worker()) as host:
        assert "is not private" in host.relink(status=1)
        assert_runs_on(host, "is not private")


def test_the_host_loads_only_its_own_versions_from_a_private_place(ws):
    with running(ws, build(SOURCES / "long_loops.c", ADAPTIVE)) as other:
        other.relink()
    version = next(ws.path.glob("tmp/*/*.so"))
    with running(ws, worker()) as host:
        def refusal():
            return ws.run(asker(), host.pid, "load", version.parent, version.stem, status=1).stderr

        assert "is not for this build" in refusal()
        version.parent.chmod(0o755)
        assert "is not in a private place" in refusal()
        assert host.ask("?") == "old"


def test_a_damaged_cache_is_built_anew(ws):
    for _ in range(2):
        with running(ws, worker(), env={"COBRA_CACHE": "cache"}) as host:
            assert "kept version 1" in host.relink()
        for path in ws.path.glob("cache/*/*.version"):
            path.write_bytes(path.read_bytes()[:-9] + b"scrambled")


@needs_root
def test_another_user_cannot_ask(ws):
    with open(copy_of_cobra(ws) / "bin/cobra-opt") as program, running(ws, worker()) as host:
        refusal = host.relink(command=f"/proc/self/fd/{program.fileno()}", status=1, user=NOBODY,
                              pass_fds=[program.fileno()], cwd="/")
        assert "is not yours" in refusal
        segments = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()]
        assert [segment[2][-3:] for segment in segments if segment[4] == str(host.pid)] == ["600"]


@needs_root
def test_a_set_user_id_program_never_adapts(ws):
    if os.statvfs(ws.path).f_flag & os.ST_NOSUID:
        pytest.skip("this file system ignores the set-user-ID bit")
    program = shutil.copy(worker(), ws.path)
    os.chown(program, NOBODY, NOBODY)
    os.chmod(program, 0o4755)
    with running(ws, program, env=UNATTENDED) as host:
        assert os.listdir(f"/proc/{host.pid}/task") == [str(host.pid)]
        host.relink(status=1)
    assert not (ws.path / "log").exists()


def test_a_program_that_is_not_adaptive_is_told_how_to_be(ws):
    with running(ws, build(SOURCES / "worker.c", PLAIN)) as host:
        assert "-fcobra-adaptive" in host.relink(status=1)
    assert "no such process" in host.relink(status=1)


@pytest.mark.parametrize("variable", [{"COBRA_CODE_VERSION": "base"}, {"COBRA_MONITOR": "0"}])
def test_a_pinned_program_has_no_agent(ws, variable):
    with running(ws, worker(), env=UNATTENDED | variable) as host:
        assert os.listdir(f"/proc/{host.pid}/task") == [str(host.pid)]


def test_a_static_program_runs_and_says_why_it_cannot_adapt(ws):
    with running(ws, build(SOURCES / "worker.c", ADAPTIVE, "-static"), env=UNATTENDED) as host:
        assert_runs_on(host, "static")


def test_the_agent_does_not_keep_a_process_alive(ws):
    with running(ws, worker()) as host:
        host.send("x")
        host.process.wait(PATIENCE)
