"""Re-links memcached under memcaslap, its usual load tool, on loopback."""

import re
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from figures import table
from harness import Harness
from processes import BenchError, call
from recipes import COBRA_ADAPTIVE, PLAIN
from tables.server import LOOPBACK, MEMCACHED, start

SLICES = 4  # of a second, for each server in turn
FAILURES = "get_misses", "verify_misses", "verify_failed"


def request(harness: Harness) -> None:
    harness.want_builds(MEMCACHED, [PLAIN, COBRA_ADAPTIVE])


def _await_port(port: str) -> None:
    for _ in range(500):
        with socket.socket() as probe:
            if probe.connect_ex((LOOPBACK, int(port))) == 0:
                return
        time.sleep(0.01)
    raise BenchError("memcached did not start")


def _load(port: str) -> tuple[int, int]:
    """One second's requests, every value checked; and their rate."""
    printed = call(["memcaslap", "-s", f"{LOOPBACK}:{port}", "--threads=1", "--concurrency=16",
                    "--time=1s", "--fixed_size=100", "--verify=1.0", "--win_size=1k", "--binary"])
    text = printed.stdout.decode(errors="replace") + printed.stderr
    counts = {name: int(count) for name, count in re.findall(r"(\w+): (\d+)", text)}
    if "ERROR" in text.upper() or not counts["cmd_get"] or any(counts[name] for name in FAILURES):
        raise BenchError(f"memcached: a request failed\n{text[-1000:]}")
    return counts["Ops"], counts["TPS"]


def _rates(ports: list[str]) -> list[str]:
    slices = [[_load(port)[1] for port in ports] for _ in range(SLICES)]
    plain, adaptive = (sum(rates) / SLICES for rates in zip(*slices))
    return [f"{plain:,.0f}", f"{adaptive:,.0f}", f"{adaptive / plain:.3f}"]


def render(harness: Harness) -> str:
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        (_, plain), (pid, port) = (
            start(harness.builder.build(MEMCACHED, recipe).link(folder / recipe.title), cleanup)
            for recipe in (PLAIN, COBRA_ADAPTIVE))
        _await_port(plain)
        _await_port(port)
        before, requests = _rates([plain, port]), 0
        with ThreadPoolExecutor(1) as pool:
            relink = pool.submit(call, [harness.toolchain.cobra_opt, "relink", str(pid)])
            while not relink.done():
                requests += _load(port)[0]
        said = relink.result().stdout.decode()
        after = _rates([plain, port])
    return table(
        "Re-linking a server",
        f"Requests a second of memcached under memcaslap. None failed, nor any of the {requests:,}"
        f"\nduring `relink`, which said:\n\n```text\n{said}```",
        ["", "-O2", "Adaptive", "Ratio"],
        [["before", *before], ["after", *after]],
    )
