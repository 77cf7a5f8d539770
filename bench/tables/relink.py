"""What programs with long phases gain from re-linking themselves, with no training."""

import json
import tempfile
from pathlib import Path

from figures import table
from harness import Harness
from kit import Workload
from processes import BenchError, call
from recipes import COBRA_ADAPTIVE, PLAIN
from solo import with_helpers

RUN_S = 30  # of the plain build
SCHEDULE = "abcabc"
# With the batches of a phase that take a second or two in all.
KERNELS = {
    Workload(f"relink-{Path(source).stem}", [f"{{bench}}/../test-suite/cases/{source}"]): batches
    for source, batches in (("phased.c", 600), ("versions/stages.c", 15000))
}


def request(harness: Harness) -> None:
    for workload in KERNELS:
        harness.want_builds(workload, [PLAIN, COBRA_ADAPTIVE])


def _row(harness: Harness, workload: Workload, folder: Path) -> list[str]:
    plain, adaptive = (harness.builder.build(workload, recipe).link(folder / recipe.title)
                       for recipe in (PLAIN, COBRA_ADAPTIVE))
    start_s, short_s, again_s = (call([plain, SCHEDULE, str(batches)]).cpu_s
                                 for batches in (0, KERNELS[workload], KERNELS[workload]))
    arguments = [SCHEDULE, str(round(KERNELS[workload] * RUN_S / (again_s - start_s)))]
    before = call([plain, *arguments])
    variables = {"COBRA_ADAPT": "1", "COBRA_LOG": str(folder / "log"), "TMPDIR": str(folder)}
    after, helpers_s = with_helpers(lambda: call([adaptive, *arguments], env=variables))
    if after.stdout != before.stdout:
        raise BenchError(f"{workload.name}: re-linking changed the program's output")
    events = map(json.loads, (folder / "log").read_text().splitlines())
    switches = [event["time_ms"] / 1000 for event in events if event["event"] == "switch"]
    return [
        f"`{workload.name.removeprefix('relink-')}.c`",
        f"{before.cpu_s:.1f} s",
        f"{again_s / short_s:.3f}",
        f"{after.cpu_s:.1f} s + {helpers_s:.1f} s",
        f"{before.cpu_s / (after.cpu_s + helpers_s):.2f}",
        f"{switches[0]:.1f} s" if switches else "never",
    ]


def render(harness: Harness) -> str:
    rows = []
    for workload in KERNELS:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(_row(harness, workload, Path(folder)))
    return table(
        "Re-linking",
        "CPU time of one run under `COBRA_ADAPT=1`, with no training and no cache. A/A is of two\n"
        "short runs. The first version is timed from the start of the process until it is kept.",
        ["Program", "-O2", "A/A", "Adaptive + helpers", "Times as fast", "First version"],
        rows,
    )
