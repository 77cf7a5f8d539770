"""Builds and runs the programs of cases/adaptive, which check their own results."""

import contextlib
import json
import platform
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from perf_data import need_perf_events
from runtime_programs import PLAIN, ROOT, build
from workspace import CASES, PREFIX

SOURCES = CASES / "adaptive"
STATE = SOURCES / "shared_state.cc"
ADAPTIVE = ("cobra-cc", "-fcobra-adaptive")
ADAPTIVE_CXX = ("cobra-c++", "-fcobra-adaptive")
PATIENCE = 240  # seconds; compilers run at low priority, perhaps on a busy machine


@pytest.fixture(autouse=True)
def adaptable(ws):
    if platform.machine() != "x86_64":
        pytest.skip("needs x86-64")
    need_perf_events()
    (ws.path / "tmp").mkdir()
    ws.env.update(TMPDIR=str(ws.path / "tmp"), COBRA_LOG=str(ws.path / "log"))


def worker():
    return build(SOURCES / "worker.c", ADAPTIVE)


def driver(*flags):
    return build(SOURCES / "drive.c", PLAIN, "-c", "-fPIC", *flags)


def asker():
    parts = (ROOT / "cobra-opt/relink/host/host.c", ROOT / "support/error.c",
             ROOT / "support/live_thread.c", ROOT / "binary/mappings.c")
    return build(SOURCES / "ask.c", PLAIN, "-O0", "-D_GNU_SOURCE", f"-I{ROOT}", *parts)


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def events(ws, kind):
    log = ws.path / "log"
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [event for event in map(json.loads, lines) if event["event"] == kind]


def await_events(ws, kind, count=1):
    def enough():
        assert kind == "error" or not events(ws, "error")
        return events(ws, kind)[count - 1:] and events(ws, kind)

    return wait_for(enough)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return True


class Host:
    def __init__(self, ws, process):
        self.ws, self.process, self.pid = ws, process, process.pid

    def send(self, letter):
        self.process.stdin.write(letter + "\n")
        self.process.stdin.flush()

    def read(self):
        return self.process.stdout.readline().strip()

    def ask(self, letter):
        self.send(letter)
        return self.read()

    def relink(self, *options, command="cobra-opt", status=0, **more):
        done = self.ws.run(command, "relink", *options, self.pid, status=status, **more)
        return done.stderr if status else done.stdout


@contextlib.contextmanager
def running(ws, *argv, env=None, **options):
    """After the block it must end well. What it printed last is then the host's `output`."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(list(map(str, argv)), cwd=ws.path, env={**ws.env, **(env or {})},
                          text=True, **pipes, **options) as process:
        try:
            host = Host(ws, process)
            assert host.read() == "ready"
            yield host
            host.output, errors = process.communicate(timeout=PATIENCE)
            assert (process.returncode, errors) == (0, "")
        finally:
            process.kill()


def copy_of_cobra(ws, compiler=None):
    """An installed tree that a test may damage. `compiler` is a script to stand for cobra-cc."""
    prefix = ws.path / "cobra"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "lib").mkdir()
    for file in "bin/cobra-opt", "bin/cobra-monitor", "lib/libcobra_adapt.so", "lib/libcobra_rt.a":
        shutil.copy(PREFIX / file, prefix / file)
    real = f'exec "{PREFIX}/bin/cobra-cc" "$@"'
    ws.write("cobra/bin/cobra-cc", f"#!/bin/sh\n{compiler or ''}\n{real}\n").chmod(0o755)
    ws.env["COBRA_MONITOR"] = str(prefix / "bin/cobra-monitor")
    return prefix
