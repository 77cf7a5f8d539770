"""What a feedback build gains from runs of paths."""

from dataclasses import replace

from figures import table, with_error
from harness import Harness
from kit import Workload
from recipes import COBRA_GENERATE, COBRA_USE
from workloads import REAL_PROGRAMS

WITH_RUNS = replace(
    COBRA_USE.adding("with runs"),
    trainer=COBRA_GENERATE.adding("k:4", "-fcobra-counts-only", "-fcobra-paths=k:4"),
)
WITHOUT = WITH_RUNS.adding("without", "-fcobra-disable=runs")

SCANNER = Workload(
    name="runs-records",
    sources=["{bench}/../test-suite/cases/kinds/runs.c"],
    train=["records", "1", "200"],
    ref=["records", "2", "100000"],
)


def _workloads(harness: Harness) -> list[Workload]:
    return [SCANNER, *harness.chosen(REAL_PROGRAMS)]


def request(harness: Harness) -> None:
    for workload in _workloads(harness):
        harness.want_times(workload, [WITH_RUNS, WITHOUT])


def _row(harness: Harness, workload: Workload) -> list[str]:
    times = harness.times(workload)
    full, partial = (harness.builder.build(workload, each) for each in (WITH_RUNS, WITHOUT))
    fires = full.fingerprint() != partial.fingerprint()
    return [
        workload.name,
        with_error(times.noise()),
        with_error(times.ratio(WITHOUT)),
        with_error(times.ratio(WITH_RUNS, WITHOUT)) if fires else "does not fire",
    ]


def render(harness: Harness) -> str:
    return table(
        "Optimising by runs of paths",
        "CPU time of feedback builds from a `k:4` profile. Less than 1 is a gain.",
        ["Program", "A/A", "`-fcobra-disable=runs`, over plain", "with runs, over that"],
        [_row(harness, workload) for workload in _workloads(harness)],
    )
