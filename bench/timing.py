"""Compare builds of one workload on a noisy machine.

Run one after another, identical programs can differ by 10%. So all builds start together on one
core and take turns of 20 ms, which brings that to about 1%. Link order alone can move a hot loop
by 20%, so every round links the objects in another order, and at another offset.
"""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from builds import Build
from processes import CORES, BenchError, Finished, call, environment, in_parallel
from toolchain import profile_variables

TURN_S = 0.02

# Runs each program once with the given arguments; returns its seconds and its standard output.
Method = Callable[[Sequence[Path], Sequence[str]], list[tuple[float, bytes]]]


def run_program(program: Path, arguments: Sequence[str], under: Sequence[str] = ()) -> Finished:
    """One run, which leaves any profile beside the program."""
    return call([*under, program, *arguments], program.parent, _variables(program))


def _variables(program: Path) -> dict[str, str]:
    # COBRA's heap asks for huge pages, so its peer does too.
    return profile_variables(program.parent / "profile") | {"MIMALLOC_LARGE_OS_PAGES": "1"}


def alternate(programs: Sequence[Path], arguments: Sequence[str]) -> list[tuple[float, bytes]]:
    """Wall time, one program after another: for those that need several cores."""
    runs = [run_program(program, arguments) for program in programs]
    return [(run.wall_s, run.stdout) for run in runs]


@contextmanager
def _on_core(index: int) -> Iterator[None]:
    """Keep this thread, and the processes that it starts, on one of the cores that it may use."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [sorted(allowed)[index]])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _start_stopped(program: Path, arguments: Sequence[str]) -> subprocess.Popen[bytes]:
    with open(program.with_name("stdout"), "wb") as stdout, _on_core(0):
        child = subprocess.Popen(
            [program, *arguments],
            cwd=program.parent,
            env=environment(_variables(program)),
            stdin=subprocess.DEVNULL,
            stdout=stdout,
        )
    os.kill(child.pid, signal.SIGSTOP)
    return child


def _give_turn(child: subprocess.Popen[bytes]) -> float:
    """Let a stopped program run for one turn; return its CPU seconds so far."""
    os.kill(child.pid, signal.SIGCONT)
    time.sleep(TURN_S)
    os.kill(child.pid, signal.SIGSTOP)
    _, status, usage = os.wait4(child.pid, os.WUNTRACED)
    if not os.WIFSTOPPED(status):
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise BenchError(f"exit {child.returncode}: {child.args!r}")
    return float(usage.ru_utime + usage.ru_stime)


def take_turns(programs: Sequence[Path], arguments: Sequence[str]) -> list[tuple[float, bytes]]:
    """CPU time, with all programs sharing one core."""
    seconds = {}
    with ExitStack() as cleanup:
        children = {}
        for program in programs:
            children[program] = cleanup.enter_context(_start_stopped(program, arguments))
            cleanup.callback(children[program].kill)
        while running := [path for path in programs if children[path].returncode is None]:
            for program in running:
                seconds[program] = _give_turn(children[program])
    return [(seconds[path], path.with_name("stdout").read_bytes()) for path in programs]


def time_rounds(builds: Sequence[Build], method: Method, rounds: int) -> list[list[float]]:
    """For each link order, the seconds of each build's `ref` run."""
    in_pairs = method is take_turns and builds[0].workload.is_timed_in_pairs and CORES > 1
    size = 2 if in_pairs else 1
    batches = [range(rounds)[first:first + size] for first in range(0, rounds, size)]
    return [seconds for layouts in batches for seconds in _time_batch(builds, method, layouts)]


def _time_batch(builds: Sequence[Build], method: Method, layouts: range) -> list[list[float]]:
    """Time some link orders at once, each on its own core."""
    workload = builds[0].workload
    arguments = workload.expand(workload.ref)
    # Not under /tmp, which may be in memory: a profile should cost what it costs on a disk.
    with tempfile.TemporaryDirectory(dir=builds[0].folder.parent) as scratch:
        programs = [_link_all(builds, Path(scratch), layout) for layout in layouts]

        def run_round(core: int) -> list[tuple[float, bytes]]:
            with _on_core(core):
                return method(programs[core], arguments)

        if len(programs) == 1:
            rounds = [method(programs[0], arguments)]
        else:
            rounds = in_parallel(run_round, range(len(programs)), len(programs))
    return [_checked_seconds(builds, runs) for runs in rounds]


def _link_all(builds: Sequence[Build], scratch: Path, layout: int) -> list[Path]:
    # Names of one length, since the size of the environment moves the stack.
    return in_parallel(
        lambda index: builds[index].link(scratch / f"{index:02}-{layout:03}", layout),
        range(len(builds)),
        CORES,
    )


def _checked_seconds(builds: Sequence[Build], runs: list[tuple[float, bytes]]) -> list[float]:
    """All builds must have printed what the first did."""
    workload = builds[0].workload
    for build, (_, stdout) in zip(builds, runs):
        if workload.output(stdout) != workload.output(runs[0][1]):
            raise BenchError(f"{workload.name}: `{build.title}` changed the program's output")
    return [seconds for seconds, _ in runs]
