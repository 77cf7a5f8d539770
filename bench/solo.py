"""One run with the machine to itself, to learn what the monitor costs beside it.

Programs that take turns last many times as long as they compute, and their monitors with them. So
the monitor's CPU time is measured here, as a share of its program's.
"""

import ctypes
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from builds import Build
from timing import run_program

PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class SoloRun:
    profile: Path
    monitor_share: float


def _adopt_orphans(wanted: bool) -> None:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(wanted))


def _wait_for_orphans() -> float:
    """Their CPU seconds. No other child may be running."""
    seconds = 0.0
    with suppress(ChildProcessError):
        while True:
            usage = os.wait4(-1, 0)[2]
            seconds += usage.ru_utime + usage.ru_stime
    return seconds


def run_solo(build: Build) -> SoloRun:
    folder = build.folder / f"solo-{build.workload.name}"
    shutil.rmtree(folder, ignore_errors=True)
    program = build.link(folder)
    _adopt_orphans(True)
    try:
        run = run_program(program, build.workload.expand(build.workload.ref))
        return SoloRun(folder / "profile", _wait_for_orphans() / run.cpu_s)
    finally:
        _adopt_orphans(False)
