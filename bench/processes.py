"""Run a command, and say what it cost."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")
Argv = Sequence[str | Path]

CORES = len(os.sched_getaffinity(0))
SHOWN_OUTPUT = 4000  # bytes of a failed command's output: enough for a compiler's last errors


class BenchError(Exception):
    """A failure that needs a message, not a traceback."""


@dataclass(frozen=True)
class Finished:
    """What a command printed and cost."""

    stdout: bytes
    stderr: str
    cpu_s: float  # user and system, with the children that it waited for
    wall_s: float


def environment(added: Mapping[str, str]) -> dict[str, str]:
    """Ours and `added`, without COBRA_FLAGS, which would change builds behind the cache's back."""
    return {name: value for name, value in os.environ.items() if name != "COBRA_FLAGS"} | {**added}


def call(argv: Argv, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> Finished:
    """Run a command to its end. Raises BenchError, with its output, if it fails."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        variables = environment(env or {})
        start = time.perf_counter()
        child = subprocess.Popen(
            argv, cwd=cwd, env=variables, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall_s = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        printed, messages = stdout.read(), stderr.read()
    if child.returncode:
        tail = (messages or printed)[-SHOWN_OUTPUT:].decode(errors="replace")
        raise BenchError(f"exit {child.returncode}: {shlex.join(map(str, argv))}\n{tail}")
    cpu_s = usage.ru_utime + usage.ru_stime
    return Finished(printed, messages.decode(errors="replace"), cpu_s, wall_s)


def in_parallel(job: Callable[[Item], Value], items: Iterable[Item], threads: int) -> list[Value]:
    """`job` of each item, in order. After a failure, no further job starts."""
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(job, items))
